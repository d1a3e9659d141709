package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// division says how the ranks share the work of one op.
type division struct {
	coordinate
	in   *op.Args // nil for an op that is not declared
	rule spmd.Rule
	// operands and results have the tensors in each, in the op's order.
	operands, results [][]labelled
	// along has, for each dimension of the mesh, the label that is cut, or spmd.Whole, or addends.
	along []int
	// kept is the layout of a fetch whose output the plan places.
	kept layout
	// random is set if the ranks would each draw numbers of their own.
	random bool
}

// addends stands for a label where a linear op works on partial sums as they are.
const addends = spmd.Whole - 1

// labelled is a tensor with the labels of its axes, or with nil if the rule leaves it out.
type labelled struct {
	shape tensor.Shape
	axes  spmd.Axes
	// source is set in an operand.
	source *spread
}

// divide applies an op's rule to the layouts that its operands have.
func (p *partitioner) divide(o *ir.Op) (*division, error) {
	d := &division{coordinate: p.coordinate, in: p.registry.Args(o), along: slices.Repeat([]int{spmd.Whole}, len(p.mesh))}
	for _, operand := range o.Operands() {
		var items []labelled
		for _, t := range p.tensors[operand] {
			items = append(items, labelled{shape: t.whole.Shape, source: t})
		}
		d.operands = append(d.operands, items)
	}
	for _, result := range o.Results() {
		var items []labelled
		for _, t := range typesIn(result) {
			items = append(items, labelled{shape: t.Shape})
		}
		d.results = append(d.results, items)
	}
	if d.in == nil {
		return d, nil
	}
	if err := cmp.Or(d.readRule(), d.label()); err != nil {
		return nil, err
	}
	if d.in.Schema.Traits.Has(op.Fetch) {
		d.kept = p.planned[o.Result(0)]
	}
	d.random = d.in.Schema.Traits.Has(op.Random) && len(d.rule.Results) == 0
	for dim := range d.along {
		d.along[dim] = d.choose(dim)
	}
	return d, nil
}

// HasRule reports whether an op can be divided among ranks. One that cannot runs replicated.
func HasRule(schema *op.Schema) bool { return ruleOf(schema) != nil }

func ruleOf(schema *op.Schema) func(*op.Args, *spmd.Rule) {
	rule := declare.Of(schema).Shard
	if rule == nil && schema.Traits.Has(op.Elementwise) {
		return spmd.Elementwise
	}
	return rule
}

// readRule calls the op's rule. One that needs what only the run knows, such as a computed axis, counts as none.
func (d *division) readRule() error {
	shard := ruleOf(d.in.Schema)
	if shard == nil {
		return nil
	}
	rule := spmd.Rule{Operands: map[string][]spmd.Axes{}, Results: map[string][]spmd.Axes{}}
	switch err := abort.Guard(func() error { shard(d.in, &rule); return rule.Err }); {
	case err == nil:
		d.rule = rule
	case !errors.Is(err, op.ErrNotKnown):
		return err
	}
	return nil
}

// label gives the tensors the labels of the rule. Those of an absent operand or result mean nothing.
func (d *division) label() error {
	for _, param := range d.in.Schema.Params {
		if axes, ok := d.rule.Operands[param.Name]; ok && d.in.Type(param.Name).Kind != ir.Absent {
			if err := labelItems(d.operands[param.Operand], axes, param.Name); err != nil {
				return err
			}
		}
	}
	for i, result := range d.in.Schema.Results {
		if axes, ok := d.rule.Results[result.Name]; ok && i < len(d.results) && d.in.Op.Result(i).Type.Kind != ir.Absent {
			if err := labelItems(d.results[i], axes, result.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func labelItems(items []labelled, axes []spmd.Axes, name string) error {
	if len(axes) != len(items) {
		return fmt.Errorf("its sharding rule labels %d tensors in %s, want %d", len(axes), name, len(items))
	}
	for i, item := range items {
		if len(axes[i]) != len(item.shape) {
			return fmt.Errorf("its sharding rule labels %d axes of %s, which has the shape %v", len(axes[i]), name, item.shape)
		}
		items[i].axes = append(spmd.Axes{}, axes[i]...) // never nil
	}
	return nil
}

// choose picks what to cut along a dimension of the mesh: of the labels that operands are cut by already,
// the one that leaves the most elements where they are.
func (d *division) choose(dim int) int {
	operands := slices.DeleteFunc(slices.Concat(d.operands...), func(t labelled) bool { return t.axes == nil })
	// A partial sum that has other readers is completed once, for all of them.
	needsCompleting := func(t labelled) bool { return t.source.home()[dim] != Partial() || t.source.manyReaders }
	if d.rule.Linear && len(operands) > 0 && !slices.ContainsFunc(operands, needsCompleting) && d.keepsDType(operands) {
		return addends
	}
	staying := map[int]float64{}
	for _, t := range operands {
		if placement := t.source.home()[dim]; placement.kind == split && t.axes[placement.axis] != spmd.Whole {
			staying[t.axes[placement.axis]] += guessLength(t.shape)
		}
	}
	best := spmd.Whole
	for _, label := range slices.Sorted(maps.Keys(staying)) { // sorted, so that every rank settles a tie alike
		if staying[label] > staying[best] && d.divides(label, dim) {
			best = label
		}
	}
	return best
}

// keepsDType reports whether nothing is converted, which would round or wrap each addend by itself.
func (d *division) keepsDType(operands []labelled) bool {
	return !slices.ContainsFunc(operands, func(t labelled) bool { return t.source.whole.DType != d.in.Op.Result(0).Type.DType })
}

// guessedSize stands for an unknown dimension, such as a batch or the length of a text, when tensors are compared.
const guessedSize = 64

func guessLength(shape tensor.Shape) float64 {
	length := 1.0
	for _, size := range shape {
		if size == tensor.Unknown {
			size = guessedSize
		}
		length *= float64(size)
	}
	return length
}

// divides reports whether the axes of a label can be cut along one more dimension of the mesh. Those of known size
// must divide. If no operand's size is known, one must be cut as finely already.
func (d *division) divides(label, dim int) bool {
	_, count := d.partOf(label)
	count *= d.mesh[dim]
	shown := false
	for _, t := range slices.Concat(slices.Concat(d.operands, d.results)...) {
		axis := slices.Index(t.axes, label)
		if axis < 0 {
			continue
		}
		size := t.shape[axis]
		if size == 0 || size != tensor.Unknown && size%count != 0 {
			return false
		}
		if t.source != nil {
			_, pieces := t.source.home().part(d.coordinate, axis)
			shown = shown || size != tensor.Unknown || pieces%count == 0
		}
	}
	return shown
}

func (d *division) partOf(label int) (index, count int) {
	return d.part(func(dim int) bool { return label != spmd.Whole && d.along[dim] == label })
}

// cuts reports whether any label is cut.
func (d *division) cuts() bool { return slices.Max(d.along) > spmd.Whole }

func (d *division) operandLayouts(operand int) []layout {
	return d.layouts(d.operands[operand], Replicated())
}

func (d *division) resultLayouts(result *ir.Value) []layout {
	lacking := Placement{kind: partial, reduction: d.rule.Reduction}
	if d.rule.Reduction == spmd.Same {
		lacking = Replicated()
	}
	return d.layouts(d.results[result.Index()], lacking)
}

// layouts places tensors as the division needs. Lacking is for one that does not have the label that is cut.
func (d *division) layouts(items []labelled, lacking Placement) []layout {
	if d.kept != nil {
		return []layout{d.kept}
	}
	all := make([]layout, len(items))
	for i, t := range items {
		all[i] = make(layout, len(d.mesh))
		for dim, label := range d.along {
			switch axis := slices.Index(t.axes, label); {
			case t.axes == nil || label == spmd.Whole:
			case label == addends:
				all[i][dim] = Partial()
			case axis >= 0:
				all[i][dim] = Split(axis)
			default:
				all[i][dim] = lacking
			}
		}
	}
	return all
}

// piece returns what the rule's Local function works on.
func (d *division) piece(b *ir.Builder, operands []*ir.Value) *spmd.Piece {
	args := ir.Named{}
	for _, param := range d.in.Schema.Params {
		if param.Operand >= 0 && param.Operand < len(operands) && operands[param.Operand] != nil {
			args[param.Name] = operands[param.Operand]
		} else if attr := d.in.Op.Attrs[param.Name]; attr != nil {
			args[param.Name] = attr
		}
	}
	return &spmd.Piece{B: b, Name: d.in.Op.Name, Args: args, Part: d.partOf}
}
