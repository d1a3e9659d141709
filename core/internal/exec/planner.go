package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// planner makes the plan for a stretch of a block, for the values that a run has at its start.
type planner struct {
	*builder
	run      *run
	block    *block
	bindings map[register]binding
}

// errDynamic marks a node that can be planned only when its operands have been computed.
var errDynamic = errors.New("depends on data")

// foldLimit is the most elements that a result may have to be computed while planning.
const foldLimit = 1024

// makePlan plans the nodes from start on, for as long as they all vary or all do not.
func (r *run) makePlan(b *block, start int) (_ *plan, varying bool, _ error) {
	p := &planner{builder: newBuilder(r.Executable), run: r, block: b, bindings: map[register]binding{}}
	p.device, p.inRegion = r.Device, b != r.body
	var keys []string
	for p.end = start; p.end < len(b.nodes) && plannable(b.nodes[p.end]); p.end++ {
		n, imports := b.nodes[p.end], len(p.imports)
		types := mapped(n.operands, p.typeOf)
		key := keyOfTypes(types)
		varies := r.varies(b, n, key)
		if p.end > start && varies != varying {
			break
		}
		err := p.planNode(n, types)
		if errors.Is(err, errDynamic) {
			p.imports = p.imports[:imports] // the plan's key says nothing of this node's operands
			break
		}
		if err != nil {
			return nil, false, &ir.OpError{Op: n.op, Err: err}
		}
		varying, keys = varies, append(keys, key)
	}
	if b == r.body && !varying && r.Device == nil { // on a device, each further plan would be a submission
		r.noteCall(b.nodes[start:p.end], keys)
	}
	made, err := p.close(start)
	return made, varying, err
}

func plannable(n *node) bool {
	return len(n.regions) == 0 && !slices.ContainsFunc(n.op.Operands(), isArray) && !slices.ContainsFunc(n.op.Results(), isArray)
}

func (p *planner) close(start int) (*plan, error) {
	b := p.block
	p.first, p.last = b == p.run.body && start == 0, b == p.run.body && p.end == len(b.nodes)
	p.dead = b.dying(start, p.end)
	if err := p.exportLive(b.nodes[start:p.end]); err != nil {
		return nil, err
	}
	if p.executable.Device == nil {
		for _, improve := range []func() error{p.join, p.chain, p.redirect, p.markGreatest} {
			if err := improve(); err != nil {
				return nil, err
			}
		}
	}
	return p.finish()
}

func (p *planner) planNode(n *node, types []ir.Type) error {
	args := n.schema.Args(n.op, types)
	resultTypes, err := args.Infer(p.executable.Registry)
	if err != nil {
		return err
	}
	if args.WantedContents() || !all(resultTypes, sized) {
		return errDynamic
	}
	results, err := p.compute(args, mapped(n.operands, p.lookUp), resultTypes)
	if err != nil {
		return err
	}
	if len(results) < len(n.results) && n.op.Name == ir.SplitOp {
		return fmt.Errorf("the vector has %d items, want %d", len(results), len(n.results))
	}
	for i, r := range n.results {
		p.bindings[r] = itemOrZero(results, i)
	}
	p.shareWeights(results)
	p.checkNumerics(n, results)
	return nil
}

func (p *planner) typeOf(r register) ir.Type {
	if value, bound := p.bindings[r]; bound {
		return value.typ
	}
	return p.run.typeOf(r)
}

// lookUp returns a value, which enters the plan if this is its first use.
func (p *planner) lookUp(r register) binding {
	if value, bound := p.bindings[r]; bound {
		return value
	}
	if value, isWeight := p.bindWeight(r); isWeight {
		p.bindings[r] = value
		return value
	}
	t := p.typeOf(r)
	value := unbound(t)
	for i, leaf := range t.Tensors() {
		if leaf.Const == nil {
			value.buffers[i] = p.add(buffer{storage: imported, size: leaf.Shape.Len() * leaf.DType.Size(), invariant: p.run.body.owns(r)})
		}
	}
	if p.run.prefersDevice(r, p.inRegion) {
		p.preferDevice(value)
	}
	if !settled(t) {
		p.imports = append(p.imports, port{register: r, binding: value})
	}
	p.bindings[r] = value
	return value
}

// compute binds an op's results in the cheapest way that there is.
func (p *planner) compute(args *op.Args, operands []binding, types []ir.Type) ([]binding, error) {
	if results, ok := regroup(args, operands, types); ok {
		return results, nil
	}
	pure := !args.Schema.Traits.Has(op.SideEffect | op.Random)
	if pure && all(types, settled) {
		return mapped(types, unbound), nil
	}
	if pure && all(types, small) && all(operands, func(value binding) bool { return settled(value.typ) }) {
		return p.fold(args.Op, operands, types)
	}
	for _, operand := range operands {
		if err := p.materialize(operand); err != nil {
			return nil, err
		}
	}
	if args.Schema.Traits.Has(op.Fetch) {
		return p.fetch(args.Op, operands[0])
	}
	return p.dispatch(args, operands, types)
}

// regroup binds the results of the ops that only make and unmake vectors.
func regroup(args *op.Args, operands []binding, types []ir.Type) ([]binding, bool) {
	item := func(i int) binding {
		return binding{operands[0].typ.Items[i], operands[0].buffers[i : i+1]}
	}
	switch args.Op.Name {
	case ir.CombineOp:
		return []binding{{types[0], buffersOf(operands)}}, true
	case ir.SliceOp:
		return []binding{item(args.Int("index"))}, true
	case ir.SplitOp:
		results := make([]binding, len(types))
		for i := range results {
			results[i] = item(i)
		}
		return results, true
	}
	return nil, false
}

// fold computes a small op now. That is how arithmetic on shapes is settled.
func (p *planner) fold(o *ir.Op, operands []binding, types []ir.Type) ([]binding, error) {
	data, err := p.executable.evaluate(p.run.frame.Context, o, mapped(operands, func(value binding) op.Datum { return op.DatumOf(value.typ) }))
	if err != nil {
		return nil, err
	}
	results := make([]binding, len(types))
	for i, t := range types {
		results[i] = unbound(data[i].Type(t.Kind))
	}
	return results, nil
}

// fetch gives the caller memory that nothing else holds: the operand's own where possible, or else a copy.
func (p *planner) fetch(o *ir.Op, x binding) ([]binding, error) {
	if x.typ.Kind != ir.Tensor {
		return nil, fmt.Errorf("it fetches %v, want a tensor", x.typ)
	}
	result := binding{x.typ, x.buffers}
	result.typ.Const = nil
	if source := x.buffers[0]; p.buffers[source].storage != inArena {
		result.buffers = []driver.Buffer{p.Temp(p.buffers[source].size)}
		shape := []int{x.typ.Shape.Len()}
		step := &driver.Copy{DType: x.typ.DType, Shape: shape, From: driver.Dense(source, shape), To: driver.Dense(result.buffers[0], shape)}
		if err := p.emit(o, step); err != nil {
			return nil, err
		}
	}
	p.export(result, true)
	return []binding{result}, nil
}

func (p *planner) dispatch(args *op.Args, operands []binding, types []ir.Type) ([]binding, error) {
	kernels, err := args.Kernels(op.AnyBackend, types)
	if err != nil {
		return nil, err
	}
	for _, kernel := range kernels {
		if kernel.Backend == op.Host {
			return p.call(kernel, args, operands, types)
		}
		results, err := p.lower(kernel, args, operands, types)
		if !declined(err) {
			return results, err
		}
	}
	return nil, errDynamic
}

// exportLive makes those results of the plan's nodes that later ones read leave the plan.
func (p *planner) exportLive(nodes []*node) error {
	for _, n := range nodes {
		for _, r := range n.results {
			if !p.block.liveAt(r, p.end) {
				continue
			}
			value := p.bindings[r]
			if err := p.materialize(value); err != nil {
				lastReader := p.block.nodes[min(p.block.lastUse[r], len(p.block.nodes)-1)]
				return &ir.OpError{Op: lastReader.op, Err: err}
			}
			p.export(value, false)
			p.exports = append(p.exports, port{r, value, appendType(nil, value.typ)})
		}
	}
	return nil
}

func isArray(v *ir.Value) bool { return v != nil && v.Type.Kind == ir.TensorArray }

func sized(t ir.Type) bool {
	return all(t.Tensors(), func(leaf ir.Type) bool { return leaf.Shape.Known() })
}

func small(t ir.Type) bool {
	return all(t.Tensors(), func(leaf ir.Type) bool { return leaf.Shape.Len() <= foldLimit })
}

// settled reports whether all of a value's contents are known.
func settled(t ir.Type) bool {
	return t.Kind != ir.TensorArray && all(t.Tensors(), func(leaf ir.Type) bool { return leaf.Const != nil })
}
