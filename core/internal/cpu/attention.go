package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// An attender runs attention for a band of one head's queries at a time, so that their scores stay in the cache.
type attender struct {
	*Device
	step                 *driver.Attention
	heads                tensor.Shape
	band                 int
	keys, values         region
	keysView, valuesView driver.View
	scale                kernel.Finish
}

func (d *Device) prepareAttention(s *driver.Attention, constants driver.Constants) driver.Task {
	b, heads := &builder{Device: d, constants: constants}, tensor.Shape{s.Batch, s.Heads}
	if heads.Len() == 0 || s.Queries == 0 || s.ValueDepth == 0 {
		return b.task()
	}
	a := &attender{Device: d, step: s, heads: heads, scale: kernel.NewFinish(&driver.Epilogue{Affine: true, Scale: s.Scale})}
	if s.Keys > 0 {
		turned := s.K
		turned.Strides = slices.Clone(s.K.Strides)
		slices.Reverse(turned.Strides[2:])
		a.keys, a.keysView = b.packMatrices(turned, heads, driver.None, matrixShape{d.set, s.Depth, s.Keys})
	}
	a.values, a.valuesView = b.packMatrices(s.V, heads, driver.None, matrixShape{d.set, s.Keys, s.ValueDepth})
	const scoreFloats = 4 << 10
	a.band = min(s.Queries, roundUp(evenShare(s.Queries, max(2*rowUnit, scoreFloats/(s.Keys+1))), rowUnit))
	if s.Out.Strides[2] < 0 {
		a.band = 1
	}
	b.add(heads.Len()*ceilDiv(s.Queries, a.band), a.band*(s.Keys+max(s.Keys, s.Depth)), a.run)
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
			Output: kernel.Output{Out: scores, Finish: &a.scale}, OutStride: s.Keys,
		}
		readRows(a.set, &p, matrixIn(buffer[float32](frame, s.Q.Buffer), s.Q, a.heads, head), row, spare)
		a.set.Multiply(&p)
		if s.Mask.Buffer != driver.None {
			a.addMask(scores, matrixIn(buffer[float32](frame, s.Mask.Buffer), s.Mask, a.heads, head), row, spare)
		}
		kernel.LoopsOf[float32](a.set).Softmax(scores, scores, s.Keys, false)
	}
	out := matrixIn(buffer[float32](frame, s.Out.Buffer), s.Out, a.heads, head)
	a.set.Multiply(&kernel.Product{
		A: scores, Rows: rows, RowStride: s.Keys, Depth: s.Keys,
		B: a.values.in(frame)[batchOffset(a.valuesView, a.heads, head):], Columns: s.ValueDepth,
		Output: unfinished(out.Data[out.Offset+row*out.Row:]), OutStride: max(0, out.Row),
	})
}

// addMask adds to the scores of the queries from a row on.
func (a *attender) addMask(scores []float32, mask kernel.Plane[float32], row int, spare []float32) {
	keys := a.step.Keys
	rows := kernel.Product{Rows: len(scores) / keys, Depth: keys}
	readRows(a.set, &rows, mask, row, spare)
	for r := range rows.Rows {
		line := scores[r*keys:][:keys]
		kernel.LoopsOf[float32](a.set).Operate(driver.Add, line, line, rows.A[r*rows.RowStride:], nil)
	}
}
