package signal

import (
	"sync"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/op"
)

// lines is a tensor seen along one axis, whose points lie inner apart. A complex number has two parts, and a real one has one.
type lines[T kernel.Float] struct {
	values               []T
	points, inner, parts int
}

// plane returns one part of the lines from first on, with a row for each point. Those are neighbours along the inner axes,
// or if there are none, along the outer ones.
func (l lines[T]) plane(first, part int) kernel.Plane[T] {
	p := kernel.Plane[T]{Data: l.values, Row: l.inner * l.parts, Column: l.parts}
	if p.Offset = (first/l.inner*l.points*l.inner+first%l.inner)*l.parts + part; l.inner == 1 {
		p.Column = l.points * l.parts
	}
	return p
}

// exchange moves the first points of some lines into a batch, or out of it. Complex lines that lie in runs
// pass through scratch, since transposing both parts at once is vectorized.
func (l lines[T]) exchange(b batch[T], first, points int, scratch []T, load bool) {
	mover := kernel.MoverOf[T](kernel.Chosen())
	move := func(near, far kernel.Plane[T], rows int) {
		if !load {
			near, far = far, near
		}
		if near.Row == 1 && near.Column > 1 { // which the mover wants as rows
			near.Row, near.Column, far.Row, far.Column = near.Column, near.Row, far.Column, far.Row
			mover.Move(near, far, b.lanes, rows)
			return
		}
		mover.Move(near, far, rows, b.lanes)
	}
	staged := l.inner == 1 && l.parts == 2 && b.lanes > 1
	stage, runs := kernel.Plane[T]{Data: scratch, Row: b.lanes, Column: 1}, l.plane(first, 0)
	if runs.Row = 1; staged && load {
		move(stage, runs, 2*points)
	}
	for part := range l.parts {
		far := l.plane(first, part)
		if staged {
			far = kernel.Plane[T]{Data: scratch, Offset: part * b.lanes, Row: 2 * b.lanes, Column: 1}
		}
		move(kernel.Plane[T]{Data: b.part(part), Row: b.lanes, Column: 1}, far, points)
	}
	if staged && !load {
		move(stage, runs, 2*points)
	}
}

// transformAxis fills out with the transforms of the lines of x. If halved, those hold half of a real signal's spectrum.
func transformAxis[T kernel.Float](c *op.Call, out, x lines[T], halved bool) {
	// A batch has enough lanes to fill vectors in every pass, unless it would leave the cache.
	const mostLanes, mostPoints = 32, 1 << 15
	length, known := x.points, x.points
	if halved {
		length, known = out.points, min(x.points, out.points/2+1)
	}
	count := len(x.values) / (x.points * x.parts)
	neighbours := x.inner
	if neighbours == 1 {
		neighbours = count
	}
	lanes := min(max(mostPoints/length, 1), mostLanes, neighbours)
	f, batches := newFourier[T](length), (neighbours+lanes-1)/lanes
	forward, scale, loops := c.Bool("forward"), T(scaleOf(c, length)), kernel.LoopsOf[T](kernel.Chosen())
	spaces := sync.Pool{New: func() any { return f.newSpace(lanes, c.Checkpoint) }}
	c.For(count/neighbours*batches, length*lanes, func(start, end int) {
		s, _ := spaces.Get().(*space[T])
		defer spaces.Put(s)
		for i := start; i < end; i++ {
			lane := i % batches * lanes
			first, b := i/batches*neighbours+lane, batchIn(s.lines, length, min(lanes, neighbours-lane))
			if x.parts == 1 || known <= length/2 {
				clear(b.values)
			}
			if x.exchange(b, first, known, s.spare, true); halved {
				b.mirror()
			}
			if !forward {
				b.conjugate()
			}
			if f.transform(b, s); !forward && out.parts == 2 {
				b.conjugate()
			}
			if wanted := b.values[:out.parts*len(b.values)/2]; scale != 1 {
				loops.Affine(wanted, wanted, scale, T(kernel.NegativeZero))
			}
			out.exchange(b, first, out.points, s.spare, false)
		}
	})
}
