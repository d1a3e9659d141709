package sequence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// editDistance is Levenshtein's distance between each pair of sequences, which are padded rows or have a LoD.
var editDistance = declare.Op{
	Signature: "edit_distance(Tensor hyps, Tensor refs, Tensor? hypslength, Tensor? refslength, bool normalized = false) -> sequencenum, out",
	Legacy: []declare.Legacy{{
		Type: "edit_distance", Names: op.Names{"hypslength": "HypsLength", "refslength": "RefsLength", "sequencenum": "SequenceNum"},
	}},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(wantLabelRows(m, "hyps", "hypslength"), wantLabelRows(m, "refs", "refslength")); err != nil {
			return err
		}
		batch := tensor.Unknown
		if m.Has("hypslength") {
			batch = m.Shape("hyps")[0]
		}
		setDivided(m, "sequencenum", tensor.Int64, tensor.Shape{1})
		setDivided(m, "out", tensor.Float32, tensor.Shape{batch, 1})
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		hyps, refs, err := pairedRows(c, "hyps", "hypslength", "refs", "refslength")
		if err != nil {
			return err
		}
		op.Out[int64](c, "sequencenum")[0] = int64(len(hyps))
		out, meter := op.Into[float32](c, c.Allocate("out", len(hyps), 1)), pace.Of(c)
		for i, ref := range refs {
			if out[i] = float32(levenshtein(meter, hyps[i], ref)); !c.Bool("normalized") {
				continue
			}
			if len(ref) == 0 {
				return fmt.Errorf("reference %d is empty, so its distance cannot be normalized", i)
			}
			out[i] /= float32(len(ref))
		}
		return nil
	})},
}

// wantLabelRows checks an operand that [labelRows] reads.
func wantLabelRows(m *op.Meta, operand, lengths string) error {
	if !m.Has(lengths) {
		return wantColumn(m, operand)
	}
	if err := infermeta.WantRank(m, operand, 2, 3); err != nil {
		return err
	}
	return wantLengths(m, m.Shape(operand)[0], lengths)
}

func pairedRows(c *op.Call, first, firstLengths, second, secondLengths string) (a, b [][]int64, err error) {
	a, errFirst := labelRows(c, first, firstLengths)
	b, errSecond := labelRows(c, second, secondLengths)
	if err = cmp.Or(errFirst, errSecond); err == nil && len(a) != len(b) {
		err = fmt.Errorf("%s has %d sequences, and %s has %d", first, len(a), second, len(b))
	}
	return a, b, err
}

func levenshtein(meter *pace.Meter, a, b []int64) int {
	row := prim.Span(0, len(b)+1)
	for i := range a {
		meter.Spend(len(b))
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// chunkEval compares the chunks, such as names, that two taggings of the same sequences mark.
var chunkEval = declare.Op{
	Signature: `chunk_eval(Tensor inference, Tensor label, Tensor? seq_length, int num_chunk_types, str chunk_scheme = "IOB",
		int[] excluded_chunk_types = {}) -> precision, recall, f1_score, num_infer_chunks, num_label_chunks, num_correct_chunks`,
	Legacy: []declare.Legacy{{Type: "chunk_eval", Names: op.Names{"f1_score": "F1-Score"}}},
	InferMeta: func(m *op.Meta) error {
		for _, result := range m.Schema.Results {
			if setDivided(m, result.Name, tensor.Float32, tensor.Shape{1}); strings.HasPrefix(result.Name, "num_") {
				setDivided(m, result.Name, tensor.Int64, tensor.Shape{1})
			}
		}
		if scheme := m.Str("chunk_scheme"); chunkTags[scheme] == "" {
			return fmt.Errorf("chunk_scheme is %q, want one of %q", scheme, slices.Sorted(maps.Keys(chunkTags)))
		}
		return cmp.Or(wantLabelRows(m, "inference", "seq_length"), wantLabelRows(m, "label", "seq_length"))
	},
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, evaluateChunks)},
}

// chunkTags gives the tags of each scheme, in the order of their numbers: begin, inside, end and single.
var chunkTags = map[string]string{"IOB": "BI", "IOE": "IE", "IOBES": "BIES", "plain": "I"}

type chunk struct{ sequence, start, end, kind int }

// chunksIn lists them in order.
func chunksIn(c *op.Call, sequences [][]int64) (found []chunk) {
	tags, outside, excluded := chunkTags[c.Str("chunk_scheme")], c.Int("num_chunk_types"), c.Ints("excluded_chunk_types")
	for sequence, labels := range sequences {
		kind := func(i int) int { return int(labels[i]) / len(tags) }
		tag := func(i int) byte { return tags[uint64(labels[i])%uint64(len(tags))] }
		start := 0
		for i := range labels {
			next := i + 1
			if next < len(labels) && kind(next) == kind(i) && (tag(i) == 'B' || tag(i) == 'I') && (tag(next) == 'I' || tag(next) == 'E') {
				continue
			}
			if kind(i) != outside && !slices.Contains(excluded, kind(i)) {
				found = append(found, chunk{sequence, start, next, kind(i)})
			}
			start = next
		}
	}
	return found
}

func evaluateChunks(c *op.Call) error {
	inference, label, err := pairedRows(c, "inference", "seq_length", "label", "seq_length")
	if err != nil {
		return err
	}
	inferred, labelled, correct := chunksIn(c, inference), chunksIn(c, label), 0
	rest := labelled
	for _, found := range inferred {
		for len(rest) > 0 && cmp.Or(rest[0].sequence-found.sequence, rest[0].start-found.start) < 0 {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] == found {
			correct++
		}
	}
	ratio := func(a, b int) float64 { return float64(a) / float64(max(b, 1)) }
	for i, value := range []float64{
		ratio(correct, len(inferred)), ratio(correct, len(labelled)), ratio(2*correct, len(inferred)+len(labelled)),
		float64(len(inferred)), float64(len(labelled)), float64(correct),
	} {
		op.Out[float64](c, c.Schema.Results[i].Name)[0] = value
	}
	return nil
}
