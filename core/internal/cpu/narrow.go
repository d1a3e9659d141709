package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A narrowLayout says how a matrix of weights in 8 or 16 bits lies in its tensor, and in its panels.
type narrowLayout struct {
	matrixShape
	// Row k of column c is at c·column + k%channels·channel + k/channels: a filter has a run of channels for each tap.
	column, channel, channels int
	// A panel has depth rows with the padding, and keeps together as many adjacent ones of each column.
	depth, together int
}

// matrixLayout returns the layout of a GEMM's right side, and whether that is one matrix that fills a weight.
func (b *builder) matrixLayout(s *driver.GEMM) (narrowLayout, bool) {
	weight, rank := b.constants(s.B.Buffer), len(s.Batch)
	l := narrowLayout{matrixShape{b.set, s.K, s.N}, s.B.Strides[rank+1], s.B.Strides[rank], s.K, s.K, 1}
	dense := l.column == 1 && l.channel == s.N || l.channel == 1 && l.column == s.K
	return l, weight != nil && rank == 0 && dense && s.B.Offset == 0 && s.K*s.N > 0 && weight.Len() == s.K*s.N
}

func (b *builder) filterLayout(s *driver.Conv) narrowLayout {
	depth := s.Size.Len() * s.InChannels
	return narrowLayout{matrixShape{b.set, depth, s.OutChannels}, depth, s.Size.Len(), s.InChannels, depth, 1}
}

// eachRow visits the rows of a panel, with where each one's first element lies in the tensor and in the panels.
func (l *narrowLayout) eachRow(panel int, visit func(row, stored, packed int)) {
	column, columns := l.panel(panel)
	width := l.set.Padded(columns)
	for k := range l.rows {
		within := k % l.together
		visit(k, column*l.column+k%l.channels*l.channel+k/l.channels, column*l.depth+(k-within)*width+within)
	}
}

// A narrowForm is a weight packed in elements of 8 or 16 bits. It implements [driver.Unpacker].
type narrowForm[Packed, Stored int8 | int16] struct {
	narrowLayout
	dtype  tensor.DType
	packed []byte
}

// packNarrow returns the panels of a weight, which are made once for the model and take its place.
func packNarrow[Packed, Stored int8 | int16](b *builder, name driver.Buffer, layout narrowLayout) []byte {
	weight := b.constants(name).Stored()
	form, _ := weight.Form(layout, nil, func() any {
		f := &narrowForm[Packed, Stored]{layout, weight.DType(), b.blocks.Take(layout.depth * b.set.Padded(layout.columns) * sizeOf[Packed]())}
		packed, stored := elements[Packed](f.packed), elements[Stored](weight.Read().Bytes())
		clear(packed)
		f.eachPanel(b.threads, func(panel, _, columns int) {
			f.eachRow(panel, func(_, from, to int) { copyEvery(packed[to:], f.together, stored[from:], f.column, columns) })
		})
		return f
	}).(*narrowForm[Packed, Stored])
	weight.Release(form)
	if !slices.Contains(b.prepacked, name) {
		b.prepacked = append(b.prepacked, name)
	}
	return form.packed
}

// Lossless implements [driver.Unpacker].
func (*narrowForm[Packed, Stored]) Lossless() bool { return true }

// Unpack implements [driver.Unpacker].
func (f *narrowForm[Packed, Stored]) Unpack() *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(f.dtype, f.rows*f.columns))
	packed, stored := elements[Packed](f.packed), elements[Stored](t.Bytes())
	f.eachPanel(1, func(panel, _, columns int) {
		f.eachRow(panel, func(_, to, from int) { copyEvery(stored[to:], f.column, packed[from:], f.together, columns) })
	})
	return t
}

func copyEvery[To, From int8 | int16](to []To, toStep int, from []From, fromStep, count int) {
	for i := range count {
		to[i*toStep] = To(from[i*fromStep])
	}
}

// levelFacts is what the int8 kernels need to know of a matrix of levels.
type levelFacts struct {
	// totals has the sum of each column, padded to whole vectors.
	totals []float32
	// bounded says that it is within [driver.LevelBound].
	bounded bool
}

func (b *builder) levelFacts(name driver.Buffer, l narrowLayout) *levelFacts {
	type key struct{ narrowLayout }
	weight := b.constants(name).Stored()
	facts, _ := weight.Form(key{l}, nil, func() any {
		levels, totals := elements[int8](weight.Read().Bytes()), memory.Make[float32](l.set.Padded(l.columns))
		unbounded := make([]bool, l.panels())
		l.eachPanel(b.threads, func(panel, column, columns int) {
			// The rows of a group lie within eight, so two groups at a time are open.
			sums, open := make([]int32, columns), make([][2]struct{ positive, negative int32 }, columns)
			l.eachRow(panel, func(row, from, _ int) {
				if row%8 == 0 {
					clear(open)
				}
				for c := range open {
					level, group := int32(levels[from+c*l.column]), &open[c][driver.LevelGroup(row)&1]
					sums[c], group.positive, group.negative = sums[c]+level, group.positive+max(level, 0), group.negative-min(level, 0)
					if max(group.positive, group.negative) > driver.LevelBound {
						unbounded[panel] = true
					}
				}
			})
			for c, sum := range sums {
				totals[column+c] = float32(sum)
			}
		})
		return &levelFacts{totals, !slices.Contains(unbounded, true)}
	}).(*levelFacts)
	return facts
}
