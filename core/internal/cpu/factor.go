package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A factor is the right side of float32 GEMMs: some matrices of one shape, in panels or, for AMX, split.
type factor struct {
	matrixShape
	packed region
	// stride is the floats from one matrix to the next.
	stride int
	// split is nil for panels.
	split *kernel.SplitShape
}

// newFactor takes a packing of count matrices into panels. So many rows will meet each, and those are made of runs.
func (b *builder) newFactor(p packing, shape matrixShape, count, rows, runs int) *factor {
	f := &factor{matrixShape: shape, stride: p.size / count}
	kept := b.constant(p.weights, p.channelScale) && shape.size() < mostKeptSplit
	if !splittingPays(shape, rows, runs, kept) {
		f.packed = b.packed(p)
		return f
	}
	s := &splitting{shape: kernel.SplitShape{Runs: runs, Depth: shape.rows / runs, Columns: shape.columns}, set: b.set, count: count, stride: f.stride}
	f.split, f.stride = &s.shape, s.shape.Size()
	if kept {
		p.splitting, p.layout = s, splitLayout{p.layout, s.shape}
		f.packed = b.packed(p)
		return f
	}
	panels := b.packed(p)
	f.packed = b.reserve(s.size())
	b.add(s.parts(), 0, func(frame *driver.Frame, _ []float32, part int) { s.split(f.packed.in(frame), panels.in(frame), part) })
	return f
}

// scratch returns the floats that multiplying some rows needs.
func (f *factor) scratch(rows int) int {
	if f.split == nil {
		return 0
	}
	return f.split.Scratch(rows)
}

// multiply gives a product its right side, which is one of the matrices from a column on, and computes it.
func (f *factor) multiply(frame *driver.Frame, scratch []float32, p *kernel.Product, matrix, column int) {
	p.B = f.packed.in(frame)[matrix*f.stride:]
	if f.split != nil {
		f.set.MultiplySplit(p, *f.split, column, scratch)
		return
	}
	p.B = p.B[column*f.rows:]
	f.set.Multiply(p)
}

// cutFor is [Backend.cut] for the GEMMs of a factor.
func (d *Backend) cutFor(f *factor, count, rows, rowFloats int) blocks {
	if f.split != nil {
		return d.cutSplit(count, rows, f)
	}
	return d.cut(count, rows, rowFloats, f.matrixShape)
}
