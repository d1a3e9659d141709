package shard

import (
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// spread is one tensor of the model, as this rank holds it.
type spread struct {
	whole ir.Type
	// versions starts with the layout in which the tensor is made. The others were made from that for its readers.
	versions []version
	// manyReaders is set if more than one op reads the tensor.
	manyReaders bool
	// weight names the parameter, if this is one that the plan leaves free to be cut before the run.
	weight string
}

type version struct {
	layout layout
	local  *ir.Value
}

func newSpread(whole ir.Type, l layout, local *ir.Value) *spread {
	return &spread{whole: whole, versions: []version{{l, local}}}
}

func (t *spread) home() layout { return t.versions[0].layout }

// as returns the rank's share of a tensor in a layout, and adds the ops that make it unless they have been added.
func (p *partitioner) as(t *spread, want layout) *ir.Value {
	if local := p.find(t, want); local != nil {
		return local
	}
	var local *ir.Value
	switch common := t.home().shared(want); {
	case t.weight != "":
		local = p.weightPiece(t, want)
	case p.find(t, p.replicated()) != nil:
		local = p.narrow(p.stretch(p.find(t, p.replicated()), p.replicated(), want), p.replicated(), want)
	case slices.Equal(common, want):
		local = p.widen(t.versions[0].local, t.home(), want)
	default:
		local = p.narrow(p.stretch(p.as(t, common), common, want), common, want)
	}
	t.versions = append(t.versions, version{want, local})
	return local
}

// find returns a version that the op being built can read, or nil.
func (p *partitioner) find(t *spread, want layout) *ir.Value {
	for _, v := range t.versions {
		if slices.Equal(v.layout, want) && !p.finished[v.local.Block()] {
			return v.local
		}
	}
	return nil
}

// place returns a tensor in the layout that the plan asks for, and forgets its others.
func (p *partitioner) place(t *spread, want layout) *spread {
	if t.weight != "" {
		return newSpread(t.whole, want, p.as(t, want))
	}
	common := t.home().shared(want)
	return newSpread(t.whole, want, p.narrow(p.as(t, common), common, want))
}

// widen makes a share replicated along the dimensions where the layouts differ, with a collective for each.
func (p *partitioner) widen(local *ir.Value, from, to layout) *ir.Value {
	for dim, placement := range slices.Backward(from) {
		ring, count := p.ring(dim), p.mesh[dim]
		switch {
		case placement == to[dim]:
		case placement.kind == partial:
			local = p.b.Value("all_reduce", local, ring, int(placement.reduction))
		case placement.axis == 0:
			local = p.b.Value("all_gather", local, ring, count)
		default:
			pieces := p.b.Value("split_with_num", p.b.Value("all_gather", local, ring, count), count, 0)
			local = p.b.Value("concat", pieces, placement.axis)
		}
	}
	return local
}

// narrow is the inverse of widen, and needs no other rank. A size that does not divide fails the run.
func (p *partitioner) narrow(local *ir.Value, from, to layout) *ir.Value {
	for dim, placement := range to {
		switch {
		case placement == from[dim]:
		case placement.kind == split:
			local = p.b.Value(ir.SliceOp, p.b.Value("split_with_num", local, p.mesh[dim], placement.axis), p.index(dim))
		case p.index(dim) > 0:
			local = p.b.Value("full_like", local, 0)
		}
	}
	return local
}

// stretch prepares an operand for narrow. An axis of unknown size may turn out to be 1, and be broadcast by the
// reader: it is then repeated, so that every rank gets it.
func (p *partitioner) stretch(local *ir.Value, from, to layout) *ir.Value {
	least := slices.Repeat([]int{1}, local.Type.Rank())
	for axis, size := range local.Type.Shape {
		if size == tensor.Unknown && !slices.Contains(from, Split(axis)) {
			_, least[axis] = to.part(p.coordinate, axis)
		}
	}
	if tensor.Shape(least).Len() == 1 {
		return local
	}
	sizes := p.b.Value("shape64", local)
	filled := p.b.Value("minimum", sizes, p.b.Value("full_int_array", []int{1}))
	return p.b.Value("expand", local, p.b.Value("maximum", sizes, p.b.Value("multiply", filled, p.b.Value("full_int_array", least))))
}
