package cpu

import (
	"context"
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/internal/driver"
)

// A packing rearranges weights, and multiplies them by their per-channel scale if they have one.
type packing struct {
	weights, channelScale driver.Buffer
	// layout is comparable, and tells this arrangement from any other of the same weights.
	layout               any
	size, parts, scratch int
	// holds counts the weights that it only moves and scales. If that is all of them, it can be undone.
	holds int
	pack  func(packed, weights, channelScale, scratch []float32, part int)
	// splitting, if there is one, follows the packing of a constant.
	splitting *splitting
}

// formLayout names a packing in the weight store.
type formLayout struct {
	set    kernel.Set
	layout any
}

// packed returns where the result of a packing will be. Constants are packed once for the model, others on each run.
func (b *builder) packed(p packing) region {
	if !b.constant(p.weights, p.channelScale) {
		r := b.reserve(p.size)
		b.add(p.parts, p.scratch, func(frame *driver.Frame, scratch []float32, part int) {
			p.pack(r.in(frame), buffer[float32](frame, p.weights), buffer[float32](frame, p.channelScale), scratch, part)
		})
		return r
	}
	weight := b.constants(p.weights)
	u := &unpacker{packing: p, weight: weight, threads: b.threads}
	var channelScale driver.Weight
	if p.channelScale != driver.None {
		channelScale = b.constants(p.channelScale)
		u.scale = floatsOf(channelScale)
	}
	u.form, _ = weight.Form(formLayout{b.set, p.layout}, channelScale, func() any {
		take := func(size int) []float32 { return elements[float32](b.blocks.Take(size * floatSize)) }
		if s := p.splitting; s != nil {
			panels := p.run(b.threads, memory.Make[float32](p.size), floatsOf(weight), u.scale)
			return &packedWeight{floats: s.run(b.threads, take(s.size()), panels)}
		}
		return &packedWeight{floats: p.run(b.threads, take(p.size), floatsOf(weight), u.scale)}
	}).(*packedWeight)
	if u.reversible() {
		weight.Release(u)
	}
	if !slices.Contains(b.prepacked, p.weights) {
		b.prepacked = append(b.prepacked, p.weights)
	}
	return region{kept: u.form.floats}
}

func floatsOf(weight driver.Weight) []float32 { return elements[float32](weight.Read().Bytes()) }

// constant reports whether each buffer is a constant or absent.
func (b *builder) constant(buffers ...driver.Buffer) bool {
	return !slices.ContainsFunc(buffers, func(name driver.Buffer) bool { return name != driver.None && b.constants(name) == nil })
}

// run does all the parts of a packing, and returns packed.
func (p packing) run(threads int, packed, weights, channelScale []float32) []float32 {
	scratch := elements[float32](memory.Aligned(min(threads, p.parts) * p.scratch * floatSize))
	// Only cancellation makes this fail.
	_ = parallel.Run(context.Background(), threads, p.parts, parallel.Func(func(worker, part int) {
		p.pack(packed, weights, channelScale, scratch[worker*p.scratch:], part)
	}))
	return packed
}

// ones is the per-channel scale of any panel or vector that has none.
var ones = slices.Repeat([]float32{1}, 128)

func channelScaleOf(channelScale []float32, column, columns int) []float32 {
	if channelScale == nil {
		return ones[:columns]
	}
	return channelScale[column:][:columns]
}

// A matrixShape is the size of a packed right operand of a GEMM.
type matrixShape struct {
	set           kernel.Set
	rows, columns int
}

func (m matrixShape) size() int { return m.rows * m.set.Padded(m.columns) }

func (m matrixShape) panels() int { return m.set.Panels(m.columns) }

// widest returns the most elements in a row of a panel.
func (m matrixShape) widest() int {
	return min(m.set.Padded(m.columns), m.set.PanelWidth()+m.set.Lanes())
}

// panel returns the columns that a panel holds.
func (m matrixShape) panel(number int) (column, columns int) {
	column = number * m.set.PanelWidth()
	return column, m.set.Panel(m.columns - column)
}

// eachPanel visits the panels, side by side.
func (m matrixShape) eachPanel(threads int, visit func(panel, column, columns int)) {
	// Only cancellation makes this fail.
	_ = parallel.Run(context.Background(), threads, m.panels(), parallel.Func(func(_, panel int) {
		column, columns := m.panel(panel)
		visit(panel, column, columns)
	}))
}

// packPanel packs one panel of x into a matrix.
func (m matrixShape) packPanel(matrix []float32, x kernel.Plane[float32], channelScale []float32, number int) {
	column, columns := m.panel(number)
	x.Offset += column * x.Column
	m.set.Pack(matrix[column*m.rows:], x, m.rows, channelScaleOf(channelScale, column, columns))
}

// pack packs all of x into a matrix.
func (m matrixShape) pack(matrix []float32, x kernel.Plane[float32], channelScale []float32) {
	for number := range m.panels() {
		m.packPanel(matrix, x, channelScale, number)
	}
}
