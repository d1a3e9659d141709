package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Int8Speedup returns how many times as fast as in float32 the inner loop of a GEMM is in int8, or 0 if the processor has no such loop.
func (d *Backend) Int8Speedup() float64 {
	if len(d.set.Dots()) == 0 {
		return 0
	}
	return [...]float64{kernel.DotWords: 2, kernel.DotPairs: 2.4, kernel.DotBytes: 4}[d.set.Int8(true).Dot]
}

// takesInt8 reports whether a step may sum in integers, and can.
func (b *builder) takesInt8(rounding driver.Rounding, weights driver.Buffer, depth int) bool {
	return rounding.Int8 && depth <= driver.MaxInt8Depth && b.Int8Speedup() > 0 &&
		b.constants(weights) != nil && b.constants(weights).Stored().DType() == tensor.Int8
}

func (b *builder) convInInt8(s *driver.Conv) bool {
	return s.Groups == 1 && !s.Transposed && b.takesInt8(s.Rounding, s.Filter, s.Size.Len()*s.InChannels)
}

// costInInt8 returns what the plain sum costs, given that in float32. It is free if nothing else would clip the input.
func (b *builder) costInInt8(s *driver.Conv, inFloat int) int {
	if s.Rounding.Limit != 0 {
		return 0
	}
	const preference = 1.15 // Winograd's form of the filter would take up to 16 times the memory.
	return int(float64(inFloat) / (preference * b.Int8Speedup()))
}

// An int8Matrix multiplies rows of floats, which it first quantizes, by a packed matrix of levels.
type int8Matrix struct {
	matrixShape
	kernels      kernel.Int8
	packed       []byte
	totals       []float32
	limit        float32
	channelScale driver.Buffer
	target       *target
}

func (b *builder) newInt8Matrix(weights driver.Buffer, layout narrowLayout, out driver.Buffer, e *driver.Epilogue) *int8Matrix {
	facts := b.levelFacts(weights, layout)
	m := &int8Matrix{
		matrixShape: layout.matrixShape, kernels: b.set.Int8(facts.bounded), totals: facts.totals,
		limit: float32(e.Rounding.Limit), channelScale: e.ChannelScale, target: newTarget(out, e),
	}
	size := m.kernels.LevelSize()
	layout.depth, layout.together = m.kernels.Pitch(m.rows)/size, floatSize/size
	if size == 1 {
		m.packed = packNarrow[int8, int8](b, weights, layout)
	} else {
		m.packed = packNarrow[int16, int8](b, weights, layout)
	}
	b.int8Layers++
	return m
}

// scratch returns the floats that multiplying some rows needs.
func (m *int8Matrix) scratch(rows int) int { return wholeLines(m.kernels.LevelsSize(rows, m.rows)) }

// stripColumns is the most columns that are made at once, so that a late activation finds them in the cache.
const stripColumns = 512

// multiply makes the Columns of a product from a column on. The first of its sums belongs at an offset in the target, and goes to out.
func (m *int8Matrix) multiply(frame *driver.Frame, scratch []float32, left *kernel.Product, column, offset int, out []float32) {
	levels := m.kernels.Quantize(scratch, left, m.limit)
	strip := min(stripColumns, roundUp(1+2*mostWork/(left.Rows*m.rows), m.set.PanelWidth()))
	p, upcoming := &kernel.NarrowProduct{OutStride: left.OutStride}, m.upcomingRows(left)
	for done := 0; done < left.Columns; done += p.Columns {
		if done > 0 && parallel.Checkpoint(frame.Context) != nil {
			return
		}
		if p.Columns = left.Columns - done; p.Columns > strip+m.set.Lanes() {
			p.Columns = strip
		}
		p.B, p.ChannelScale = m.packed[(column+done)*m.kernels.Pitch(m.rows):], columnsOf(frame, m.channelScale, column+done)
		m.target.divert(&p.Output, frame, offset+done, column+done, out[done:])
		m.kernels.Multiply(&levels, p, m.totals[column+done:], upcoming)
	}
}

// upcomingRows returns the next band of a left side that is read in place, if the weights need no prefetching.
// Quantizing has too little arithmetic to hide the wait for those rows itself.
func (m *int8Matrix) upcomingRows(left *kernel.Product) []float32 {
	const cachedBytes = 128 << 10
	if len(m.packed) > cachedBytes {
		return nil
	}
	return left.NextBand()
}

// columnsOf returns a buffer with a value for each column, if there is one, from a column on.
func columnsOf(frame *driver.Frame, name driver.Buffer, column int) []float32 {
	if name == driver.None {
		return nil
	}
	return buffer[float32](frame, name)[column:]
}

// cutInt8 is like cut. It divides the columns only for the sake of threads, since each group quantizes its rows again.
func (d *Backend) cutInt8(count, rows int, right matrixShape) blocks {
	const levelBytes, fewest, most, narrowest = 64 << 10, 4 * rowUnit, 20 * rowUnit, 64
	b, wanted := blocks{matrixShape: right, groupPanels: right.panels()}, 1+6*(d.threads-1)
	limit := min(most, max(fewest, levelBytes/(right.rows+floatSize*min(right.columns, stripColumns)/4)), max(fewest, count*rows/wanted))
	b.bandRows = min(rows, roundUp(ceilDiv(rows, max(1, rows/limit)), rowUnit))
	for count*ceilDiv(rows, b.bandRows)*b.groups() < wanted {
		columns := b.groupPanels * right.set.PanelWidth()
		if columns < 2*narrowest || b.bandRows*columns*right.rows < 4*leastWork {
			break
		}
		b.groupPanels = ceilDiv(b.groupPanels, 2)
	}
	return b
}

// eachBlock adds the stage that makes each block of a GEMM with no batch. Do gets the block's rows as a product,
// and where the block starts in the columns and in the result.
func (b *builder) eachBlock(s *driver.GEMM, cuts blocks, scratch int, do func(frame *driver.Frame, scratch []float32, p kernel.Product, column, offset int)) {
	copied := 0
	if !adjacent(s.A) {
		copied = wholeLines(cuts.bandRows * s.K)
	}
	b.add(ceilDiv(s.M, cuts.bandRows)*cuts.groups(), copied+scratch, func(frame *driver.Frame, scratch []float32, part int) {
		row := part / cuts.groups() * cuts.bandRows
		column, columns := cuts.group(part % cuts.groups())
		p := kernel.Product{Rows: min(cuts.bandRows, s.M-row), Depth: s.K, Columns: columns, OutStride: s.Out.Strides[0]}
		readRows(cuts.set, &p, matrixIn(buffer[float32](frame, s.A.Buffer), s.A, nil, 0), row, scratch)
		do(frame, scratch[copied:], p, column, s.Out.Offset+row*p.OutStride+column)
	})
}

func (b *builder) int8GEMM(s *driver.GEMM, layout narrowLayout) {
	m, cuts := b.newInt8Matrix(s.B.Buffer, layout, s.Out.Buffer, &s.Epilogue), b.cutInt8(1, s.M, layout.matrixShape)
	b.eachBlock(s, cuts, m.scratch(cuts.bandRows), func(frame *driver.Frame, scratch []float32, p kernel.Product, column, offset int) {
		m.multiply(frame, scratch, &p, column, offset, buffer[float32](frame, s.Out.Buffer)[offset:])
	})
}

func (b *builder) int8PointwiseRows(s *driver.Conv) rowProducer {
	m := b.newInt8Matrix(s.Filter, b.filterLayout(s), s.Out, &s.Epilogue)
	return rowProducer{m.scratch(s.Input[2]) * floatSize, func(frame *driver.Frame, scratch []byte, in featureMap, row int, out []float32) {
		p := &kernel.Product{A: in.row(row), Rows: s.Input[2], RowStride: m.rows, Depth: m.rows, Columns: m.columns, OutStride: m.columns}
		m.multiply(frame, elements[float32](scratch), p, 0, row*len(out), out)
	}}
}
