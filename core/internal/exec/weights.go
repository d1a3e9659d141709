package exec

import (
	"slices"

	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// takeConstant records a weight or a literal, which needs no node. The type of a releasable one does not hold its
// contents, so that neither the executable nor a plan keeps them.
func (c *compiler) takeConstant(o *ir.Op) bool {
	if len(o.Operands()) > 0 || len(o.Results()) != 1 || o.Result(0).Type.Const == nil {
		return false
	}
	t, r := o.Result(0).Type, c.number(o.Results())[0]
	w := c.Weights.Add(t.Const)
	if weights.Releasable(t.Const) {
		t.Const, c.releasable[r] = nil, w
	}
	if o.Result(0).NumUses() > 1 {
		w.Share()
	}
	c.constants[r] = t
	return true
}

// bindWeight returns the value of a register that holds a releasable weight, if it does.
func (b *builder) bindWeight(r register) (binding, bool) {
	w, found := b.executable.releasable[r]
	if !found {
		return binding{}, false
	}
	return binding{b.executable.constants[r], []driver.Buffer{b.add(weightBuffer(w))}}, true
}

// weightBuffer returns a buffer that has no memory until it is pinned.
func weightBuffer(w weights.Weight) buffer {
	return buffer{storage: constant, size: w.Len() * w.DType().Size(), weight: w}
}

// weight is the driver.Constants of the plan. Constants made while planning die with the plan, so are not offered.
func (b *builder) weight(id driver.Buffer) driver.Weight {
	if w := b.buffers[id].weight; w.Valid() {
		return w
	}
	return nil
}

// widenWeight stands in for a step that would widen a weight of 8 or 16 bits in each run, and reports whether it did.
// The step's result becomes that weight read as float32, which can be packed once like any other.
func (b *builder) widenWeight(step driver.Step) bool {
	cast, ok := step.(*driver.Cast)
	if !ok || !tensor.Halves.Has(cast.From) && cast.From != tensor.Int8 || cast.To != tensor.Float32 || b.weight(cast.X) == nil {
		return false
	}
	b.buffers[cast.Out] = weightBuffer(b.buffers[cast.X].weight.As(cast.To))
	return true
}

// shareWeights marks the weights that an op hands on, as a reshape does: any number of ops may read its results.
func (b *builder) shareWeights(results []binding) {
	for _, id := range buffersOf(results) {
		if w := b.buffers[id].weight; w.Valid() {
			w.Share()
		}
	}
}

// pin gives memory to a buffer that holds a weight.
func (b *builder) pin(id driver.Buffer) {
	if buf := &b.buffers[id]; buf.weight.Valid() && buf.contents == nil {
		buf.contents = buf.weight.Pin()
	}
}

// pinUnpacked pins the weights that tasks read as they are.
func (b *builder) pinUnpacked() {
	for _, t := range b.tasks {
		var packed []driver.Buffer
		if prepacked, ok := t.device.(driver.Prepacked); ok {
			packed = prepacked.Packed()
		}
		for i, id := range t.reads {
			if readTwice := slices.Contains(packed, id) && slices.Contains(t.reads[:i], id); readTwice || !slices.Contains(packed, id) {
				b.pin(id)
			}
		}
	}
}
