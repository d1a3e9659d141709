package cpu

import (
	"context"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
)

// mostKeptSplit is the size from which a matrix of weights is split anew on each run. Split, it takes half as much
// memory again, and a language model would need its panels as well, for single rows.
const mostKeptSplit = 4 << 20

// splittingPays reports whether AMX is clearly faster than panels at some rows times a matrix, which is kept split or not.
// The number of threads has no say, so it changes no bit.
func splittingPays(m matrixShape, rows, runs int, kept bool) bool {
	// The times are in multiply-adds with panels. AMX has to win by a margin, since it slows the clock for what follows.
	const (
		product, fetchWeight, splitWeight = 0.45, 36, 60
		splitInput, finishSum, call       = 15, 12, 16000
		margin                            = 1.4
	)
	if m.set != kernel.AMX || m.size() == 0 {
		return false
	}
	depth, columns, padded := float64(runs*roundUp(m.rows/runs, kernel.MatrixTile)), float64(m.set.Padded(m.columns)), float64(m.set.Padded(rows))
	forWeight := max(product*padded, fetchWeight)
	if !kept {
		forWeight += splitWeight
	}
	cost := depth*columns*forWeight + padded*(depth*splitInput+columns*finishSum) + call
	return margin*cost < float64(rows)*float64(m.size())
}

// A splitting turns the panels of count matrices, which lie stride apart, into split ones.
type splitting struct {
	set           kernel.Set
	shape         kernel.SplitShape
	count, stride int
}

type splitLayout struct {
	panels any
	shape  kernel.SplitShape
}

func (s *splitting) size() int { return s.count * s.shape.Size() }

func (s *splitting) parts() int { return s.count * s.shape.Vectors() }

func (s *splitting) split(split, panels []float32, part int) {
	matrix := part / s.shape.Vectors()
	s.set.Split(s.shape, split[matrix*s.shape.Size():], panels[matrix*s.stride:], part%s.shape.Vectors())
}

// run does all the parts, and returns split.
func (s *splitting) run(threads int, split, panels []float32) []float32 {
	// Only cancellation makes this fail.
	_ = parallel.Run(context.Background(), threads, s.parts(), parallel.Func(func(_, part int) { s.split(split, panels, part) }))
	return split
}

// join returns the panels that were split.
func (s *splitting) join(split []float32) []float32 {
	panels := memory.Make[float32](s.count * s.stride)
	for part := range s.parts() {
		matrix := part / s.shape.Vectors()
		s.shape.Join(split[matrix*s.shape.Size():], panels[matrix*s.stride:], part%s.shape.Vectors())
	}
	return panels
}

// cutSplit is like cut. It divides the columns only where it must, since each group splits its rows again.
func (d *Backend) cutSplit(count, rows int, f *factor) blocks {
	const tile, tallest, narrowest = kernel.MatrixTile, 7 * kernel.MatrixTile, 128
	b, wanted := blocks{matrixShape: f.matrixShape, groupPanels: f.panels()}, 1+7*(d.threads-1)
	b.bandRows = min(rows, roundUp(evenShare(rows, tallest), tile))
	for {
		columns := b.groupPanels * f.set.PanelWidth()
		work, parts := b.bandRows*columns*f.rows, count*ceilDiv(rows, b.bandRows)*b.groups()
		tooFew := parts < wanted && work >= 8*leastWork
		switch {
		case work <= 16*mostWork && !tooFew:
			return b
		case columns >= 2*narrowest && (!tooFew || columns > b.bandRows):
			b.groupPanels = ceilDiv(b.groupPanels, 2)
		case b.bandRows > 2*tile:
			b.bandRows = roundUp(b.bandRows/2, tile)
		default:
			return b
		}
	}
}
