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
	keys, values         *factor
	keysView, valuesView driver.View
}

func (d *Backend) prepareAttention(s *driver.Attention, constants driver.Constants) driver.Task {
	switch {
	case s.Batch*s.Heads == 0 || s.Queries == 0 || s.ValueDepth == 0:
		return d.newTask(0, 0)
	case s.Queries <= fewQueries && s.Cache == nil:
		return d.decodeTask(s)
	case s.Queries <= fewQueries:
		return cacheTask{Task: d.decodeTask(s), step: s}
	}
	const scoreFloats = 4 << 10
	band := min(s.Queries, roundUp(evenShare(s.Queries, max(2*rowUnit, scoreFloats/(s.Keys+1))), rowUnit))
	if s.Out.Strides[2] < 0 {
		band = 1
	}
	if s.Cache == nil {
		return d.packingAttention(s, band, constants)
	}
	// With the same band, fewer keys never need more scratch.
	packing := func(s *driver.Attention) driver.Task { return d.packingAttention(s, band, noConstants) }
	return cacheTask{packing(s), s, packing}
}

func noConstants(driver.Buffer) driver.Weight { return nil }

func (d *Backend) packingAttention(s *driver.Attention, band int, constants driver.Constants) driver.Task {
	b, heads := &builder{Backend: d, constants: constants}, tensor.Shape{s.Batch, s.Heads}
	a := &attender{Backend: d, step: s, heads: heads, band: band}
	const rows = 0 // keeps the panels: bands are too short for AMX, and may leave out keys
	if s.Keys > 0 {
		turned := s.K
		turned.Strides = slices.Clone(s.K.Strides)
		slices.Reverse(turned.Strides[2:])
		a.keys, a.keysView = b.packMatrices(turned, heads, scaling{factor: float32(s.Scale)}, matrixShape{d.set, s.Depth, s.Keys}, rows)
	}
	a.values, a.valuesView = b.packMatrices(s.V, heads, byChannelScale(driver.None), matrixShape{d.set, s.Keys, s.ValueDepth}, rows)
	b.add(heads.Len()*ceilDiv(s.Queries, a.band), a.band*(2*s.Keys+s.Depth), a.run)
	return b.task()
}

func (a *attender) run(frame *driver.Frame, scratch []float32, part int) {
	s, bands := a.step, ceilDiv(a.step.Queries, a.band)
	head, row := part/bands, part%bands*a.band
	rows := min(a.band, s.Queries-row)
	scores, spare := scratch[:rows*s.Keys], scratch[rows*s.Keys:]
	keys := s.Keys
	if keys > 0 {
		p := kernel.Product{
			Rows: rows, Depth: s.Depth, Columns: keys,
			Output: unfinished(scores), OutStride: s.Keys,
		}
		readRows(a.set, &p, matrixIn(buffer[float32](frame, s.Q.Buffer), s.Q, a.heads, head), row, spare)
		if s.Mask.Buffer != driver.None {
			a.readMask(&p, matrixIn(buffer[float32](frame, s.Mask.Buffer), s.Mask, a.heads, head), row, spare[rows*s.Depth:])
		}
		a.keys.multiply(frame, nil, &p, batchOffset(a.keysView, a.heads, head), 0)
		keys = p.Columns
		a.softmax(scores, keys)
	}
	out := matrixIn(buffer[float32](frame, s.Out.Buffer), s.Out, a.heads, head)
	for panel := range a.values.panels() { // one at a time, since only their first rows may be wanted
		column, columns := a.values.panel(panel)
		a.values.multiply(frame, nil, &kernel.Product{
			A: scores, Rows: rows, RowStride: s.Keys, Depth: keys, Columns: columns,
			Output: unfinished(out.Data[out.Offset+row*out.Row+column:]), OutStride: max(0, out.Row),
		}, batchOffset(a.valuesView, a.heads, head), column)
	}
}

// softmax normalizes the first scores of each row.
func (a *attender) softmax(scores []float32, keys int) {
	loops := kernel.LoopsOf[float32](a.set)
	if keys == a.step.Keys {
		loops.Softmax(scores, scores, keys, false)
		return
	}
	for row := range slices.Chunk(scores, a.step.Keys) {
		loops.Softmax(row[:keys], row[:keys], keys, false)
	}
}

// readMask makes the mask of the queries from a row on the residual of their scores, by way of scratch if need be.
// It leaves out the last panels of keys, if they are hidden.
func (a *attender) readMask(scores *kernel.Product, mask kernel.Plane[float32], row int, scratch []float32) {
	mask.Offset += row * mask.Row
	if visible := roundUp(visibleKeys(mask, scores.Rows, scores.Columns), a.set.PanelWidth()); visible+a.set.Lanes() < scores.Columns {
		scores.Columns = visible
	}
	scores.SharedResidual = mask.Row == 0
	if mask.Column == 1 && (scores.SharedResidual || mask.Row == scores.OutStride) {
		scores.Residual = mask.Data[mask.Offset:]
		return
	}
	scores.Residual, scores.SharedResidual = scratch, false
	kernel.LoopsOf[float32](a.set).Move(kernel.Plane[float32]{Data: scratch, Row: scores.OutStride, Column: 1}, mask, scores.Rows, scores.Columns)
}
