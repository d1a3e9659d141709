package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// partitioner writes one rank's program while it walks the model's, once, in order. No choice depends on the rank,
// so all ranks get the same collectives in the same order.
type partitioner struct {
	coordinate
	weights
	registry *op.Registry
	planned  map[*ir.Value]layout
	// tensors has the tensor that each of the model's values holds, or the items of a vector.
	tensors map[*ir.Value][]*spread

	body *ir.Block
	cursor
	// finished has the blocks of the regions that are written, whose values nothing later can read.
	finished map[*ir.Block]bool
}

// cursor is the block being written.
type cursor struct {
	current *ir.Block
	b       *ir.Builder
}

// partition replaces a program with that of one rank.
func partition(c *rewrite.Context, at coordinate, planned map[*ir.Value]layout) error {
	body := new(ir.Block)
	p := &partitioner{
		coordinate: at, weights: weights{map[string]*spread{}, map[string][]*ir.Op{}},
		registry: c.Registry, planned: planned, tensors: map[*ir.Value][]*spread{},
		body: body, cursor: cursor{body, ir.NewBuilder(c.Registry, body)}, finished: map[*ir.Block]bool{},
	}
	if err := p.block(c.Program.Body); err != nil {
		return err
	}
	c.Program.Body = body
	return p.nameWeights(c.Program.Params)
}

func (p *partitioner) replicated() layout { return make(layout, len(p.mesh)) }

func (p *partitioner) block(source *ir.Block) error {
	for o := range source.Ops() {
		if err := cmp.Or(p.op(o), p.b.Err()); err != nil {
			return &ir.OpError{Op: o, Err: err}
		}
	}
	return nil
}

// op writes the rank's share of an op. Those that only make and take apart vectors leave no trace:
// each item has a layout of its own, and a vector is put together again for its reader.
func (p *partitioner) op(o *ir.Op) error {
	name, isParameter := o.ParameterName()
	switch {
	case isParameter:
		p.define(o.Result(0), p.parameter(o, name))
	case o.Name == ir.CombineOp:
		var items []*spread
		for _, operand := range o.Operands() {
			items = append(items, p.tensors[operand]...)
		}
		p.define(o.Result(0), items...)
	case o.Name == ir.SplitOp:
		for i, item := range p.tensors[o.Operand(0)] {
			p.define(o.Result(i), item)
		}
	case o.Name == ir.SliceOp:
		p.define(o.Result(0), p.tensors[o.Operand(0)][p.registry.Args(o).Int("index")])
	default:
		return p.compute(o)
	}
	return nil
}

// define records what a value of the model holds, and moves it to where the plan wants it.
func (p *partitioner) define(v *ir.Value, tensors ...*spread) {
	if want := p.planned[v]; want != nil {
		tensors = []*spread{p.place(tensors[0], want)}
	}
	for _, t := range tensors {
		t.manyReaders = t.manyReaders || v.NumUses() > 1
	}
	p.tensors[v] = tensors
}

func (p *partitioner) compute(o *ir.Op) error {
	d, err := p.divide(o)
	if err != nil {
		return err
	}
	operands := make([]*ir.Value, len(o.Operands()))
	for i, operand := range o.Operands() {
		operands[i] = p.operand(operand, d.operandLayouts(i))
	}
	results, err := p.build(o, operands, d)
	if err != nil || p.b.Err() != nil {
		return err
	}
	for i, local := range results {
		if err := p.result(o.Result(i), local, d); err != nil {
			return err
		}
	}
	return nil
}

// operand returns the rank's share of a value, with each of its tensors in a layout.
func (p *partitioner) operand(v *ir.Value, layouts []layout) *ir.Value {
	if v == nil {
		return nil
	}
	items := make([]*ir.Value, len(layouts))
	for i, t := range p.tensors[v] {
		items[i] = p.as(t, layouts[i])
	}
	if v.Type.Kind != ir.Vector {
		return items[0]
	}
	// A vector that comes straight from an op stays as it is, since the run may give it another length.
	if len(items) > 0 {
		if source := items[0].Op(); source != nil && source.Name == ir.SplitOp && slices.Equal(source.Results(), items) {
			return source.Operand(0)
		}
	}
	return p.b.Combine(items...)
}

// build adds the op itself, or what its rule puts in its place, and returns the results.
func (p *partitioner) build(o *ir.Op, operands []*ir.Value, d *division) ([]*ir.Value, error) {
	if d.rule.Local != nil && d.cuts() {
		var result *ir.Value
		err := abort.Guard(func() error { result = d.rule.Local(d.piece(p.b, operands)); return nil })
		return []*ir.Value{result}, err
	}
	local := ir.NewOp(o.Name, operands, maps.Clone(o.Attrs))
	for _, result := range o.Results() {
		local.AddResult(result.Type.Bare()).Name = result.Name
	}
	for _, region := range o.Regions() {
		if err := p.region(region.Block(), local.AddRegion().Block()); err != nil {
			return nil, err
		}
	}
	if err := local.Infer(p.registry); err != nil && !errors.Is(err, ir.ErrUnknownOp) {
		return nil, fmt.Errorf("on the pieces of rank %d: %w", p.rank, err)
	}
	p.current.Append(local)
	return local.Results()[:len(o.Results())], nil
}

// region writes the body of a branch or a loop. What enters and leaves it is replicated, and so is the condition,
// which takes every rank down the same path. What it reads from outside keeps its layout.
func (p *partitioner) region(source, local *ir.Block) error {
	outer := p.cursor
	p.cursor = cursor{local, p.b.At(local)}
	defer func() { p.cursor, p.finished[local] = outer, true }()
	for _, arg := range source.Args() {
		v := local.AddArg(arg.Type.Bare())
		v.Name = arg.Name
		p.define(arg, p.spreads(arg, v, slices.Repeat([]layout{p.replicated()}, len(typesIn(arg))))...)
	}
	return p.block(source)
}

// result records the rank's share of one of an op's results.
func (p *partitioner) result(v, local *ir.Value, d *division) error {
	if d.random && v.NumUses() > 0 && v.Type.Kind == ir.Tensor && p.mesh.Size() > 1 {
		local = p.b.Value("broadcast", local, everyRank, 0) // each rank has drawn other numbers
	}
	tensors := p.spreads(v, local, d.resultLayouts(v))
	for _, t := range tensors {
		got, want := t.versions[0].local.Type.Shape, t.home().pieceOf(p.coordinate, t.whole.Shape)
		if d.cuts() && !got.Admits(want) {
			return fmt.Errorf("its sharding rule promises a piece %v of result %d, but the op gives %v", want, v.Index(), got)
		}
	}
	p.define(v, tensors...)
	return nil
}

// spreads pairs the tensors in a value of the model with those in the rank's.
func (p *partitioner) spreads(v, local *ir.Value, layouts []layout) []*spread {
	items := []*ir.Value{local}
	if v.Type.Kind == ir.Vector {
		items = p.b.Split(local)
	}
	tensors := make([]*spread, len(layouts))
	for i, t := range typesIn(v) {
		tensors[i] = newSpread(t, layouts[i], items[i])
	}
	return tensors
}

// typesIn returns the types of a vector's items, or else that of the value.
func typesIn(v *ir.Value) []ir.Type {
	if v.Type.Kind == ir.Vector {
		return v.Type.Items
	}
	return []ir.Type{v.Type}
}
