package cpu

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func (d *Backend) prepareGEMM(s *driver.GEMM, constants driver.Constants) (driver.Task, error) {
	switch s.DType {
	case tensor.Float32:
		if s.Out.Strides[len(s.Batch)] < 0 {
			return plainGEMM(d, s, finishFloats[float32]), nil
		}
		b := &builder{Backend: d, constants: constants}
		b.gemm(joinBatch(*s))
		return b.task(), nil
	case tensor.Float64:
		return plainGEMM(d, s, finishFloats[float64]), nil
	case tensor.Int64:
		return plainGEMM[int64](d, s, nil), nil
	case tensor.Complex128:
		return plainGEMM[complex128](d, s, nil), nil
	default:
		return nil, unsupported(s, s.DType)
	}
}

// joinBatch counts among the rows those dimensions of the batch that share B and continue the rows.
func joinBatch(s driver.GEMM) *driver.GEMM {
	for last := len(s.Batch) - 1; last >= 0; last-- {
		a, out, dropped := s.A.Strides, s.Out.Strides, last
		switch {
		case s.Batch[last] == 1:
		case s.B.Strides[last] != 0:
			return &s
		case s.M == 1 && out[last] >= 0:
			dropped = last + 1
		case a[last] != s.M*a[last+1] || out[last] != s.M*out[last+1]:
			return &s
		}
		s.A.Strides = slices.Concat(a[:dropped], a[dropped+1:])
		s.Out.Strides = slices.Concat(out[:dropped], out[dropped+1:])
		s.B.Strides = slices.Concat(s.B.Strides[:last], s.B.Strides[last+1:])
		s.M, s.Batch = s.M*s.Batch[last], s.Batch[:last]
	}
	return &s
}

// matrixIn returns the matrix of a view that has a row-major number in a batch.
func matrixIn(data []float32, view driver.View, batch tensor.Shape, number int) kernel.Plane[float32] {
	rank := len(batch)
	return kernel.Plane[float32]{Data: data, Offset: batchOffset(view, batch, number), Row: view.Strides[rank], Column: view.Strides[rank+1]}
}

type gemmLayout struct {
	matrixShape
	offset, row, column int
	batch               string
	factor              float32
}

// A scaling multiplies the columns of a matrix as they are packed: each by its per-channel scale, or if that is None all by a factor.
type scaling struct {
	channelScale driver.Buffer
	factor       float32
}

func byChannelScale(channelScale driver.Buffer) scaling { return scaling{channelScale, 1} }

// packMatrices packs each different matrix of a view, which so many rows will meet.
// The view that it returns finds their numbers in the factor.
func (b *builder) packMatrices(view driver.View, batch tensor.Shape, by scaling, shape matrixShape, rows int) (*factor, driver.View) {
	rank, distinct := len(batch), slices.Clone(batch)
	layout := gemmLayout{matrixShape: shape, offset: view.Offset, row: view.Strides[rank], column: view.Strides[rank+1], factor: by.factor}
	for d := range distinct {
		if view.Strides[d] == 0 {
			distinct[d] = 1
		}
	}
	count, panels := distinct.Len(), shape.panels()
	if count > 1 {
		layout.batch = fmt.Sprint(distinct, view.Strides)
	}
	run := ceilDiv(partSize, 1+shape.size()/panels)
	var factors []float32
	holds := count * shape.rows * shape.columns
	if by.factor != 1 {
		factors, holds = slices.Repeat([]float32{by.factor}, shape.columns), 0
	}
	f := b.newFactor(packing{
		weights: view.Buffer, channelScale: by.channelScale, layout: layout, holds: holds,
		size: count * shape.size(), parts: ceilDiv(count*panels, run),
		pack: func(packed, weights, channelScale, _ []float32, part int) {
			if channelScale == nil {
				channelScale = factors
			}
			for i := part * run; i < min(count*panels, (part+1)*run); i++ {
				shape.packPanel(packed[i/panels*shape.size():], matrixIn(weights, view, distinct, i/panels), channelScale, i%panels)
			}
		},
	}, shape, count, rows, 1)
	return f, driver.Broadcast(driver.None, append(distinct, 1), rank+1)
}

// adjacent reports whether kernels can read the matrices of a view in place.
func adjacent(view driver.View) bool {
	last := len(view.Strides) - 1
	return view.Strides[last] == 1 && view.Strides[last-1] >= 0
}

// readRows makes some rows of x the left operand of a GEMM, by way of scratch unless they are adjacent.
func readRows(set kernel.Set, p *kernel.Product, x kernel.Plane[float32], row int, scratch []float32) {
	x.Offset += row * x.Row
	switch {
	case p.Depth == 0:
	case x.Column == 1 && x.Row >= 0:
		p.A, p.RowStride = x.Data[x.Offset:], x.Row
	default:
		p.A, p.RowStride = scratch, p.Depth
		kernel.LoopsOf[float32](set).Move(kernel.Plane[float32]{Data: scratch, Row: p.Depth, Column: 1}, x, p.Rows, p.Depth)
	}
}

// A gemmRunner runs a float32 GEMM.
type gemmRunner struct {
	step *driver.GEMM
	blocks
	right     *factor
	rightView driver.View
	target    *target
}

func (b *builder) gemm(s *driver.GEMM) {
	count := s.Batch.Len()
	if count == 0 || s.M == 0 || s.N == 0 {
		return
	}
	if b.multipliesInPlace(s) {
		b.vectorInPlace(s)
		return
	}
	if !slices.Contains([]driver.Buffer{s.A.Buffer, s.B.Buffer, s.ChannelScale, s.Bias, driver.None}, s.Residual) {
		b.out, b.overwritable = s.Out.Buffer, []driver.Buffer{s.Residual}
	}
	if b.narrowGEMM(s) {
		return
	}
	if b.shortlists(s) {
		b.shortlist(s)
		return
	}
	m := &gemmRunner{step: s, target: newTarget(s.Out.Buffer, &s.Epilogue)}
	m.right, m.rightView = b.packMatrices(s.B, s.Batch, byChannelScale(s.ChannelScale), matrixShape{b.set, s.K, s.N}, s.M)
	m.blocks = b.cutFor(m.right, count, s.M, s.K)
	scratch := m.right.scratch(m.bandRows)
	if !adjacent(s.A) {
		scratch += m.bandRows * s.K
	}
	total := count * ceilDiv(s.M, m.bandRows) * m.groups()
	run := max(1, leastWork/(m.bandRows*(m.size()+1)))
	if s.M == 1 {
		run = max(1, vectorWork/(m.size()+1))
	}
	b.add(ceilDiv(total, run), scratch, func(frame *driver.Frame, scratch []float32, part int) {
		for block := part * run; block < min(total, (part+1)*run); block++ {
			m.multiply(frame, scratch, block)
		}
	})
}

func (m *gemmRunner) multiply(frame *driver.Frame, scratch []float32, block int) {
	s := m.step
	band, bands := block/m.groups(), ceilDiv(s.M, m.bandRows)
	matrix, row := band/bands, band%bands*m.bandRows
	column, columns := m.group(block % m.groups())
	out := matrixIn(nil, s.Out, s.Batch, matrix)
	p := &kernel.Product{Rows: min(m.bandRows, s.M-row), Depth: s.K, Columns: columns, OutStride: out.Row}
	m.target.aim(&p.Output, frame, out.Offset+row*out.Row+column, column)
	readRows(m.set, p, matrixIn(buffer[float32](frame, s.A.Buffer), s.A, s.Batch, matrix), row, scratch[m.right.scratch(m.bandRows):])
	m.right.multiply(frame, scratch, p, batchOffset(m.rightView, s.Batch, matrix), column)
}
