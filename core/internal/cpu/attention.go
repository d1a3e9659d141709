package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// An attender runs attention for a band of one head's queries at a time, so that their scores stay in the cache.
type attender struct {
	*Backend
	step                 *driver.Attention
	heads                tensor.Shape
	band                 int
	keys, values         region
	keysView, valuesView driver.View
}

func (d *Backend) prepareAttention(s *driver.Attention, constants driver.Constants) driver.Task {
	b, heads := &builder{Backend: d, constants: constants}, tensor.Shape{s.Batch, s.Heads}
	if heads.Len() == 0 || s.Queries == 0 || s.ValueDepth == 0 {
		return b.task()
	}
	a := &attender{Backend: d, step: s, heads: heads}
	if s.Keys > 0 {
		turned := s.K
		turned.Strides = slices.Clone(s.K.Strides)
		slices.Reverse(turned.Strides[2:])
		a.keys, a.keysView = b.packMatrices(turned, heads, scaling{factor: float32(s.Scale)}, matrixShape{d.set, s.Depth, s.Keys})
	}
	a.values, a.valuesView = b.packMatrices(s.V, heads, byChannelScale(driver.None), matrixShape{d.set, s.Keys, s.ValueDepth})
	const scoreFloats = 4 << 10
	a.band = min(s.Queries, roundUp(evenShare(s.Queries, max(2*rowUnit, scoreFloats/(s.Keys+1))), rowUnit))
	if s.Out.Strides[2] < 0 {
		a.band = 1
	}
	b.add(heads.Len()*ceilDiv(s.Queries, a.band), a.band*(2*s.Keys+s.Depth), a.run)
	return b.task()
}

func (a *attender) run(frame *driver.Frame, scratch []float32, part int) {
	s, bands := a.step, ceilDiv(a.step.Queries, a.band)
	head, row := part/bands, part%bands*a.band
	rows := min(a.band, s.Queries-row)
	scores, spare := scratch[:rows*s.Keys], scratch[rows*s.Keys:]
	if s.Keys > 0 {
		p := kernel.Product{
			Rows: rows, Depth: s.Depth, B: a.keys.in(frame)[batchOffset(a.keysView, a.heads, head):], Columns: s.Keys,
			Output: unfinished(scores), OutStride: s.Keys,
		}
		readRows(a.set, &p, matrixIn(buffer[float32](frame, s.Q.Buffer), s.Q, a.heads, head), row, spare)
		if s.Mask.Buffer != driver.None {
			a.readMask(&p, matrixIn(buffer[float32](frame, s.Mask.Buffer), s.Mask, a.heads, head), row, spare[rows*s.Depth:])
		}
		a.set.Multiply(&p)
		kernel.LoopsOf[float32](a.set).Softmax(scores, scores, s.Keys, false)
	}
	out := matrixIn(buffer[float32](frame, s.Out.Buffer), s.Out, a.heads, head)
	a.set.Multiply(&kernel.Product{
		A: scores, Rows: rows, RowStride: s.Keys, Depth: s.Keys,
		B: a.values.in(frame)[batchOffset(a.valuesView, a.heads, head):], Columns: s.ValueDepth,
		Output: unfinished(out.Data[out.Offset+row*out.Row:]), OutStride: max(0, out.Row),
	})
}

// readMask makes the mask of the queries from a row on the residual of their scores, by way of scratch if need be.
func (a *attender) readMask(scores *kernel.Product, mask kernel.Plane[float32], row int, scratch []float32) {
	mask.Offset += row * mask.Row
	scores.SharedResidual = mask.Row == 0
	if mask.Column == 1 && (scores.SharedResidual || mask.Row == scores.Columns) {
		scores.Residual = mask.Data[mask.Offset:]
		return
	}
	scores.Residual, scores.SharedResidual = scratch, false
	kernel.LoopsOf[float32](a.set).Move(kernel.Plane[float32]{Data: scratch, Row: scores.Columns, Column: 1}, mask, scores.Rows, scores.Columns)
}
