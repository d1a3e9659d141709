package cpu

import (
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/internal/driver"
)

const (
	// A shortlist repays its upkeep from this many weights on, and from so many columns, of which it leaves out most.
	fewestShortlisted, narrowestShortlisted = 1 << 18, 2048
	// Between these lengths of a row or a column, no sum overflows, and none loses more to underflow than the slack allows.
	shortestSafe, longestSafe = 1e-15, 1e15
)

// A shortlist runs a GEMM of one row of which only the greatest element matters, as in greedy decoding. Its time is that of
// reading the weights. So it estimates each element from weights of 8 bits, and computes only the panels that may hold the greatest.
type shortlist struct {
	step   *driver.GEMM
	exact  *factor
	sketch *sketch
	target *target
	// tops and slacks have, for each panel, the greatest estimate, and the most by which any can be off.
	tops, slacks region
}

// A sketch is the panels of a matrix in 8 bits.
type sketch struct {
	levels []byte
	// scales has what a level is worth in each column.
	scales []float32
	// errors bounds, for each panel, how far an estimate is from the computed element, if the row has length 1 and there is no bias.
	errors []float64
}

type sketchLayout struct {
	matrixShape
	offset, row, column int
}

func (b *builder) shortlists(s *driver.GEMM) bool {
	linear := s.Residual == driver.None && s.Activation.Kind == driver.Identity && !s.Affine
	return s.OnlyGreatest && s.M == 1 && len(s.Batch) == 0 && s.A.Strides[1] == 1 && linear &&
		s.N >= narrowestShortlisted && s.K*s.N >= fewestShortlisted && b.constant(s.B.Buffer, s.ChannelScale)
}

func (b *builder) shortlist(s *driver.GEMM) {
	shape := matrixShape{b.set, s.K, s.N}
	l := &shortlist{step: s, target: newTarget(s.Out.Buffer, &s.Epilogue), tops: b.reserve(shape.panels()), slacks: b.reserve(shape.panels())}
	l.exact, _ = b.packMatrices(s.B, nil, byChannelScale(s.ChannelScale), shape, 1)
	var channelScale driver.Weight
	if s.ChannelScale != driver.None {
		channelScale = b.constants(s.ChannelScale)
	}
	layout := sketchLayout{shape, s.B.Offset, s.B.Strides[0], s.B.Strides[1]}
	l.sketch, _ = b.constants(s.B.Buffer).Form(layout, channelScale, func() any { return b.newSketch(l.exact) }).(*sketch)
	cuts := b.cutVector(1, shape)
	for _, work := range []func(frame *driver.Frame, first, end int){l.estimate, l.settle} {
		b.add(cuts.groups(), 0, func(frame *driver.Frame, _ []float32, group int) {
			work(frame, group*cuts.groupPanels, min(shape.panels(), (group+1)*cuts.groupPanels))
		})
	}
}

// roundingError bounds, with room to spare, what a sum of so many products and its estimate lose, as a share of the products' magnitudes.
func roundingError(depth int) float64 { return 4 * float64(depth+4) * 0x1p-24 }

func (b *builder) newSketch(f *factor) *sketch {
	s := &sketch{levels: b.blocks.Take(f.size()), scales: memory.Make[float32](f.columns), errors: memory.Make[float64](f.panels())}
	f.eachPanel(b.threads, func(panel, column, columns int) {
		width := f.set.Padded(columns)
		weights, levels := f.packed.kept[column*f.rows:][:width*f.rows], elements[int8](s.levels)[column*f.rows:]
		clear(levels[:len(weights)])
		for c := range columns {
			var largest float32
			for at := c; at < len(weights); at += width {
				largest = max(largest, weights[at], -weights[at])
			}
			s.scales[column+c] = largest / math.MaxInt8
			scale, length, lost := float64(s.scales[column+c]), 0.0, 0.0
			for at := c; at < len(weights); at += width {
				weight := float64(weights[at])
				if scale > 0 {
					levels[at] = int8(math.RoundToEven(weight / scale))
				}
				rest := weight - scale*float64(levels[at])
				length, lost = length+weight*weight, lost+rest*rest
			}
			// By Cauchy and Schwarz, a dot product is at most the product of the lengths.
			length, lost = math.Sqrt(length), math.Sqrt(lost)
			s.errors[panel] = max(s.errors[panel], lost+roundingError(f.rows)*(length+lost), shortestSafe)
			if !(length < longestSafe) {
				s.errors[panel] = math.NaN()
			}
		}
	})
	return s
}

func (l *shortlist) row(frame *driver.Frame) []float32 {
	return buffer[float32](frame, l.step.A.Buffer)[l.step.A.Offset:][:l.step.K]
}

// estimate fills some panels of the result with estimates. Where there is no telling how good they are, the slack is NaN.
func (l *shortlist) estimate(frame *driver.Frame, first, end int) {
	row, length := l.row(frame), 0.0
	for _, x := range row {
		length += float64(x) * float64(x)
	}
	if length = math.Sqrt(length); !(shortestSafe < length && length < longestSafe) {
		length = math.NaN()
	}
	tops, slacks, loops := l.tops.in(frame), l.slacks.in(frame), kernel.LoopsOf[float32](l.exact.set)
	for panel := first; panel < end; panel++ {
		fold := func(reduction driver.Reduction, values []float32) float32 {
			loops.Rows(reduction, tops[panel:][:1], values, len(values), nil)
			return tops[panel]
		}
		column, columns := l.exact.panel(panel)
		p := &kernel.NarrowProduct{B: l.sketch.levels[column*len(row):], Columns: columns, ChannelScale: l.sketch.scales[column:]}
		l.target.aim(&p.Output, frame, l.step.Out.Offset+column, column)
		l.exact.set.MultiplyWidened(row, kernel.FormatInt8, p)
		slack := length * l.sketch.errors[panel]
		if p.Bias != nil {
			slack += roundingError(len(row)) * float64(max(fold(driver.Maximum, p.Bias[:columns]), -fold(driver.Minimum, p.Bias[:columns])))
		}
		tops[panel], slacks[panel] = fold(driver.Maximum, p.Out[:columns]), float32(slack)
	}
}

// settle computes those of some panels that are not sure to lie below another. Their estimates, then, lie below the greatest too.
func (l *shortlist) settle(frame *driver.Frame, first, end int) {
	tops, slacks, reached := l.tops.in(frame), l.slacks.in(frame), math.Inf(-1)
	for panel, top := range tops {
		reached = max(reached, float64(top)-float64(slacks[panel]))
	}
	for panel := first; panel < end; panel++ {
		if float64(tops[panel])+float64(slacks[panel]) < reached {
			continue
		}
		column, columns := l.exact.panel(panel)
		p := &kernel.Product{A: l.row(frame), Rows: 1, Depth: l.step.K, Columns: columns}
		l.target.aim(&p.Output, frame, l.step.Out.Offset+column, column)
		l.exact.multiply(frame, nil, p, 0, column)
	}
}
