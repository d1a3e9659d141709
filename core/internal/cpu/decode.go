package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// fewQueries is the most for which packing the keys and values costs more than it saves.
const fewQueries = 3

// A decoder runs attention for one query at a time, on keys and values where they lie.
type decoder struct {
	set   kernel.Set
	step  *driver.Attention
	heads tensor.Shape
}

func (d *Backend) decodeTask(s *driver.Attention) driver.Task {
	b, a := &builder{Backend: d}, &decoder{d.set, s, tensor.Shape{s.Batch, s.Heads}}
	rows, run := a.heads.Len()*s.Queries, ceilDiv(partSize, 1+s.Keys*(s.Depth+s.ValueDepth))
	b.add(ceilDiv(rows, run), s.Keys+s.Depth, func(frame *driver.Frame, scratch []float32, part int) {
		keys := s.Keys
		if s.Cache != nil {
			keys, _ = cachedKeys(frame, s.Cache) // which a cacheTask has checked
		}
		for row := part * run; row < min(rows, (part+1)*run); row++ {
			a.attend(frame, scratch[:keys], scratch[keys:][:s.Depth], row/s.Queries, row%s.Queries)
		}
	})
	return b.task()
}

func (a *decoder) attend(frame *driver.Frame, scores, query []float32, head, row int) {
	s, loops := a.step, kernel.LoopsOf[float32](a.set)
	matrix := func(view driver.View, row int) kernel.Plane[float32] {
		m := matrixIn(buffer[float32](frame, view.Buffer), view, a.heads, head)
		m.Offset += row * m.Row
		return m
	}
	if len(scores) > 0 {
		var addend []float32
		if s.Mask.Buffer != driver.None {
			mask := matrix(s.Mask, row)
			if s.Cache != nil && s.Cache.Mask.Len(endOf(frame, s.Cache.Mask)) == 1 {
				mask.Column = 0
			}
			scores = scores[:visibleKeys(mask, 1, len(scores))]
			loops.Move(kernel.Plane[float32]{Data: scores, Column: 1}, mask, 1, len(scores))
			addend = scores
		}
		q, keys := matrix(s.Q, row), matrix(s.K, 0)
		for i := range query {
			query[i] = q.Data[q.Offset+i*q.Column] * float32(s.Scale)
		}
		keys.Row, keys.Column = keys.Column, keys.Row
		a.set.MultiplyInPlace(scores, query, keys, addend)
		loops.Softmax(scores, scores, len(scores), false)
	}
	out := matrix(s.Out, row)
	a.set.MultiplyInPlace(out.Data[out.Offset:][:s.ValueDepth], scores, matrix(s.V, 0), nil)
}

// visibleKeys leaves out the last keys if a mask hides them from each of its rows, as a causal one does.
func visibleKeys(mask kernel.Plane[float32], rows, keys int) (visible int) {
	for row := range rows {
		n, at := keys, mask.Offset+row*mask.Row+(keys-1)*mask.Column
		for n > 1 && mask.Data[at] <= driver.Hidden {
			n, at = n-1, at-mask.Column
		}
		if n == keys || !(mask.Data[at] > driver.Hidden/10) { // where all are hidden, all count
			return keys
		}
		visible = max(visible, n)
	}
	return visible
}

func endOf(frame *driver.Frame, p driver.Prefix) int64 {
	if p.End == driver.None {
		return int64(p.Extent)
	}
	return buffer[int64](frame, p.End)[0]
}

func cachedKeys(frame *driver.Frame, c *driver.Cache) (int, error) {
	return c.Keys(endOf(frame, c.K), endOf(frame, c.V), endOf(frame, c.Mask))
}

// A cacheTask is attention whose number of keys only the run knows. It embeds the task for the most keys.
type cacheTask struct {
	driver.Task
	step *driver.Attention
	// packing, unless it is nil, prepares the task for fewer keys.
	packing func(*driver.Attention) driver.Task
}

// Run implements [driver.Task].
func (t cacheTask) Run(frame *driver.Frame) error {
	keys, err := cachedKeys(frame, t.step.Cache)
	if err != nil {
		return err
	}
	if t.packing == nil {
		return t.Task.Run(frame)
	}
	fixed := *t.step
	fixed.Keys, fixed.Cache = keys, nil
	if mask := t.step.Cache.Mask; fixed.Mask.Buffer != driver.None && mask.Len(endOf(frame, mask)) == 1 {
		fixed.Mask.Strides = append(fixed.Mask.Strides[:3:3], 0)
	}
	return t.packing(&fixed).Run(frame)
}
