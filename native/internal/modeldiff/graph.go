// Package modeldiff finds what differs between two models: their weights, their ops, and the values that they compute.
package modeldiff

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A graph is a model as it is compared. Weights, literals and vectors are no nodes, but a part of those that read them.
type graph struct {
	*core.Model
	labels map[*ir.Value]string
	nodes  []*node
	nodeOf map[*ir.Op]*node
	// readers holds the nodes whose first input a value is.
	readers map[*ir.Value][]*node
	// weights lists the parameters' names in the order in which they are first read.
	weights []string
}

type node struct {
	*ir.Op
	kind string
	// settings holds the attributes and the literal operands, as text.
	settings map[string]string
	// inputs are the operands that depend on a feed.
	inputs []*ir.Value
	// anchor is the weight that the op reads, or else the nearest before it. It tells apart the many ops that are alike.
	anchor string
	// varies says that the op depends on a feed.
	varies  bool
	partner *node
}

func newGraph(model *core.Model) *graph {
	g := &graph{Model: model, labels: model.Labels(), nodeOf: map[*ir.Op]*node{}, readers: map[*ir.Value][]*node{}}
	read := map[string]bool{}
	for o := range model.Body.Walk() {
		if _, isWeight := o.ParameterName(); isWeight || o.Name == ir.CombineOp || g.isLiteral(o) {
			continue
		}
		n := g.newNode(o)
		for _, v := range tensorsIn(o.Operands()) {
			if name, isWeight := weightName(v); isWeight && !read[name] {
				g.weights, read[name] = append(g.weights, name), true
			}
		}
		if len(n.inputs) > 0 {
			g.readers[n.inputs[0]] = append(g.readers[n.inputs[0]], n)
		}
		g.nodes, g.nodeOf[o] = append(g.nodes, n), n
	}
	return g
}

func weightName(v *ir.Value) (string, bool) {
	if v.Op() == nil {
		return "", false
	}
	return v.Op().ParameterName()
}

func (g *graph) isLiteral(o *ir.Op) bool {
	if o == nil {
		return false
	}
	_, isWeight := o.ParameterName()
	return !isWeight && len(o.Operands()) == 0 && len(o.Results()) == 1 && o.Result(0).Type.Const != nil
}

// tensorsIn leaves out absent operands, and puts the items of each vector in its place.
func tensorsIn(operands []*ir.Value) (all []*ir.Value) {
	for _, v := range operands {
		if source := v.Op(); source != nil && source.Name == ir.CombineOp {
			all = append(all, tensorsIn(source.Operands())...)
		} else if v != nil {
			all = append(all, v)
		}
	}
	return all
}

// Both Paddles' ways to take and give a tensor count as one kind each.
const (
	feedKind  = "feed"
	fetchKind = "fetch"
)

func (g *graph) newNode(o *ir.Op) *node {
	n := &node{Op: o, kind: o.Name, settings: map[string]string{}, varies: len(o.Regions()) > 0}
	g.describe(n)
	var own, inherited string
	for _, v := range tensorsIn(o.Operands()) {
		name, isWeight := weightName(v)
		switch source := g.nodeOf[v.Op()]; {
		case isWeight:
			own = cmp.Or(own, name)
		case v.Op() == nil:
			n.inputs = append(n.inputs, v)
		case source != nil && source.varies:
			n.inputs, inherited = append(n.inputs, v), cmp.Or(inherited, source.anchor)
		case source != nil:
			own = cmp.Or(own, source.anchor)
		}
	}
	n.varies = n.varies || len(n.inputs) > 0 || n.kind == feedKind
	if n.kind != fetchKind {
		n.anchor = cmp.Or(own, inherited)
	}
	return n
}

func (g *graph) describe(n *node) {
	in := g.Registry.Args(n.Op)
	switch {
	case in == nil:
		for name, attr := range n.Attrs {
			n.settings[name] = ir.AttrText(attr)
		}
		return
	case in.Schema.Traits.Has(op.Feed):
		t := n.Result(0).Type
		n.kind, n.settings = feedKind, map[string]string{"name": in.Str("name"), "dtype": t.DType.String(), "shape": t.Shape.String()}
		return
	case in.Schema.Traits.Has(op.Fetch):
		n.kind, n.settings["col"] = fetchKind, fmt.Sprint(in.Int("col"))
		return
	}
	n.kind = in.Schema.Name
	for _, p := range in.Schema.Params {
		if v := n.Operand(p.Operand); v != nil && g.isLiteral(v.Op()) {
			n.settings[p.Name] = literalText(v.Type.Const)
		} else if attr, err := p.Coerce(cmp.Or(n.Attrs[p.Name], p.Default)); v == nil && err == nil && p.Type != "Place" {
			n.settings[p.Name] = ir.AttrText(attr)
		}
	}
}

func literalText(t *tensor.Tensor) string {
	switch {
	case t.Len() > tensor.MaxRank:
		return fmt.Sprintf("%v with the checksum %08x", t, crc32.ChecksumIEEE(t.Bytes()))
	case tensor.Complexes.Has(t.DType()):
		return fmt.Sprint(tensor.Values[complex128](t))
	case t.DType() == tensor.Float64:
		return fmt.Sprint(tensor.Values[float64](t))
	case tensor.Floats.Has(t.DType()):
		return fmt.Sprint(tensor.Values[float32](t))
	}
	return fmt.Sprint(t.Ints())
}

// changes lists the settings in which two nodes differ.
func (n *node) changes(other *node) (changed []string) {
	all := maps.Clone(n.settings)
	maps.Copy(all, other.settings)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if n.settings[name] != other.settings[name] {
			changed = append(changed, fmt.Sprintf("%s %s -> %s", name, cmp.Or(n.settings[name], "computed"), cmp.Or(other.settings[name], "computed")))
		}
	}
	return changed
}

// label is that of the op's first result in the text form, or empty.
func (g *graph) label(n *node) string { return g.labels[n.Result(0)] }
