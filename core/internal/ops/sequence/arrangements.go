package sequence

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/op"
)

// expand repeats each sequence of x, or each row if it has none, once for each member of a sequence of y.
func expand(in *op.Args) (arrangement, error) {
	levels, level := in.Type("y").LoD, in.Int("ref_level")
	if len(levels) == 0 {
		return arrangement{}, fmt.Errorf("y %w", errNoLoD)
	}
	if level == -1 {
		level = len(levels) - 1
	}
	if level < 0 || level >= len(levels) {
		return arrangement{}, fmt.Errorf("ref_level is %d, want -1 or one of the %d LoD levels of y", level, len(levels))
	}
	units, err := sequencesOf(in, "x")
	if err == nil {
		return repeat(units, spansBetween(levels[level]))
	}
	a, err := repeat(eachRow(in.Shape("x")[0]), spansBetween(levels[level]))
	a.lod = nil
	return a, err
}

// expandAs repeats each row of x into a sequence as long as one of y.
func expandAs(in *op.Args) (arrangement, error) {
	times, err := sequencesOf(in, "y")
	if err != nil {
		return arrangement{}, err
	}
	a, err := repeat(eachRow(in.Shape("x")[0]), times)
	a.lod = in.Type("y").LoD
	return a, err
}

func eachRow(rows int) []span {
	spans := memory.Make[span](rows)
	for i := range spans {
		spans[i] = span{i, 1}
	}
	return spans
}

func repeat(units, times []span) (arrangement, error) {
	if len(units) != len(times) {
		return arrangement{}, fmt.Errorf("x has %d sequences or rows, want the %d that y has", len(units), len(times))
	}
	var copies []span
	for i, unit := range units {
		copies = append(copies, slices.Repeat([]span{unit}, times[i].count)...)
	}
	return sequencesFrom(copies), nil
}

// concat joins the first sequence of each tensor, then the second of each, and so on.
func concat(in *op.Args) (a arrangement, err error) {
	all := make([][]span, len(in.Types("x")))
	for i, t := range in.Types("x") {
		if all[i], err = sequencesIn(t, "x"); err != nil {
			return a, err
		}
		if len(all[i]) != len(all[0]) {
			return a, fmt.Errorf("x holds tensors of %d and of %d sequences, want one number", len(all[0]), len(all[i]))
		}
	}
	joined := make([]span, len(all[0]))
	for i := range joined {
		for source, sequences := range all {
			a.pieces = append(a.pieces, piece{source, sequences[i]})
			joined[i].count += sequences[i].count
		}
	}
	a.lod = [][]int{offsetsOf(joined)}
	return a, nil
}

func reverse(in *op.Args) (arrangement, error) {
	sequences, err := sequencesOf(in, "x")
	a := arrangement{lod: in.Type("x").LoD}
	for _, s := range sequences {
		for row := range s.count {
			a.take(span{s.start + s.count - 1 - row, 1})
		}
	}
	return a, err
}

func slice(in *op.Args) (arrangement, error) {
	sequences, err := sequencesOf(in, "x")
	if err != nil {
		return arrangement{}, err
	}
	offsets, lengths := in.Ints("offset"), in.Ints("length")
	if len(offsets) != len(sequences) || len(lengths) != len(sequences) {
		return arrangement{}, fmt.Errorf("offset and length have %d and %d values, want %d each", len(offsets), len(lengths), len(sequences))
	}
	for i, s := range sequences {
		if offsets[i] < 0 || lengths[i] < 0 || lengths[i] > s.count-offsets[i] {
			return arrangement{}, fmt.Errorf("sequence %d has %d rows, too few for %d from row %d", i, s.count, lengths[i], offsets[i])
		}
		sequences[i] = span{s.start + offsets[i], lengths[i]}
	}
	return sequencesFrom(sequences), nil
}

func erase(in *op.Args) (a arrangement, err error) {
	sequences, err := sequencesOf(in, "x")
	if err != nil {
		return a, err
	}
	ids, tokens := in.Ints("x"), slices.Sorted(slices.Values(in.Ints("tokens")))
	if len(ids) != in.Shape("x")[0] {
		return a, fmt.Errorf("x has the shape %v, want one value in each row", in.Shape("x"))
	}
	offsets := []int{0}
	for _, s := range sequences {
		for row := s.start; row < s.start+s.count; row++ {
			if _, erased := slices.BinarySearch(tokens, ids[row]); !erased {
				a.take(span{row, 1})
			}
		}
		offsets = append(offsets, len(a.pieces))
	}
	a.lod = slices.Clone(in.Type("x").LoD)
	a.lod[len(a.lod)-1] = offsets
	return a, nil
}

func unpad(in *op.Args) (arrangement, error) {
	sequences, err := paddedSequences(in, "length", in.Shape("x")[1])
	if err == nil && len(sequences) != in.Shape("x")[0] {
		err = fmt.Errorf("length has %d values, want %d", len(sequences), in.Shape("x")[0])
	}
	return sequencesFrom(sequences), err
}
