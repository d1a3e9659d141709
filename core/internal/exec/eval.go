package exec

import (
	"context"
	"errors"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Fold computes a declared op without regions whose operands' types know their contents.
// A result may share an operand's memory.
func (e *Executable) Fold(ctx context.Context, o *ir.Op) ([]op.Datum, error) {
	return e.evaluate(ctx, o, mapped(typesOf(o.Operands()), op.DatumOf))
}

// evaluate takes a run of its own, since the caller's arena may be in use.
func (e *Executable) evaluate(ctx context.Context, o *ir.Op, operands []op.Datum) (results []op.Datum, err error) {
	r := e.start(ctx, e.evalPool)
	defer r.stop(&err)
	return r.eval(&runtime{run: r}, o, operands)
}

// runAlone evaluates a node that no plan can hold.
func (r *run) runAlone(n *node) error {
	held := len(r.holds)
	results, err := r.evalNode(n)
	if err == nil {
		r.store(n, results, held)
		err = r.provide(demand{}, false) // what a host kernel allocates is counted once it is there
	}
	if err != nil {
		return &ir.OpError{Op: n.op, Err: err}
	}
	return nil
}

func (r *run) evalNode(n *node) ([]op.Datum, error) {
	if n.schema.Traits.Has(op.Fetch) {
		return nil, errors.New("a tensor array cannot be fetched: join it into a tensor first")
	}
	if results, err := r.evalOnDevice(n); !errors.Is(err, errOnHost) {
		return results, err
	}
	if err := r.fillValues(n, n.operands, r.handsOn(n)); err != nil {
		return nil, err
	}
	observe, started := r.observe, r.observe.start()
	if len(n.regions) == 0 {
		r.observe = nil // the op is reported once, whatever its steps
		defer func() { r.observe = observe; observe.alone(started, n.op) }()
	}
	results, err := r.eval(&runtime{run: r, node: n, held: len(r.holds)}, n.op, mapped(n.operands, r.read))
	if err == nil && r.CheckNumerics {
		err = checkFinite(results)
	}
	return results, err
}

// store puts the results of a node in its registers. They may share memory with its operands, or with the holds from
// held on: what its regions yielded.
func (r *run) store(n *node, results []op.Datum, held int) {
	for _, reg := range n.operands {
		if r.kinds[reg] != ir.TensorArray {
			eachMemory(r.read(reg), r.hold)
		}
	}
	sources := r.holds[held:]
	for i, reg := range n.results {
		result := itemOrZero(results, i)
		switch {
		case r.kinds[reg] != ir.TensorArray:
			eachMemory(result, func(memory []byte) { r.adoptResult(memory, sources) })
		case !n.loops(): // a loop hands on its arrays as its body made them
			for _, source := range sources {
				r.escape(source)
			}
		}
		r.set(reg, value{Datum: result})
	}
	r.unset(n.dead)
	r.releaseHeld(held)
}

// operandTypes returns types that know the contents, but for those of arrays.
func operandTypes(o *ir.Op, operands []op.Datum) []ir.Type {
	types := make([]ir.Type, len(operands))
	for i, operand := range o.Operands() {
		switch {
		case isArray(operand):
			types[i] = operand.Type
		case operand != nil:
			types[i] = operands[i].Type(operand.Type.Kind)
		}
	}
	return types
}

func (r *run) eval(host *runtime, o *ir.Op, operands []op.Datum) ([]op.Datum, error) {
	types := operandTypes(o, operands)
	args := r.Registry.Lookup(o.Name).Args(o, types)
	resultTypes, err := r.resultTypes(args)
	if err != nil {
		return nil, err
	}
	if len(o.Regions()) == 0 && !args.Schema.Traits.Has(op.SideEffect) && all(resultTypes, settled) {
		return mapped(resultTypes, op.DatumOf), nil
	}
	kernels, err := args.Kernels(op.AnyBackend, resultTypes)
	for _, kernel := range kernels {
		if kernel.Backend == op.Host {
			results := make([]op.Datum, len(resultTypes))
			return results, callAlone(kernel, host, args, operands, resultTypes, results)
		}
		var results []op.Datum
		if results, err = r.lowerAlone(kernel, args, types, resultTypes); !declined(err) {
			return results, err
		}
	}
	return nil, err
}

// resultTypes infers, but not an op with regions: that would change the program, which runs share.
func (r *run) resultTypes(args *op.Args) ([]ir.Type, error) {
	if len(args.Op.Regions()) > 0 {
		return typesOf(args.Op.Results()), nil
	}
	return args.Infer(r.Registry)
}

// callAlone leaves the results as a plan would: zeros where the kernel wrote nothing, and with their inferred LoD.
func callAlone(kernel op.Kernel, host *runtime, args *op.Args, operands []op.Datum, types []ir.Type, results []op.Datum) error {
	if err := kernel.Run(host, *args, operands, types, results); err != nil {
		return err
	}
	for i, t := range types {
		result := &results[i]
		if result.Tensor == nil && t.Kind == ir.Tensor {
			result.Tensor, _ = tensor.Zeros(t.DType, t.Shape...) // stays nil if the shape is unknown
		}
		if result.Tensor != nil && result.Tensor.LoD() == nil && t.LoD != nil {
			if divided, err := result.Tensor.WithLoD(t.LoD...); err == nil {
				result.Tensor = divided
			}
		}
	}
	return nil
}

// lowerAlone makes and runs a plan of one op.
func (r *run) lowerAlone(kernel op.Kernel, args *op.Args, types, resultTypes []ir.Type) ([]op.Datum, error) {
	b := newBuilder(r.Executable)
	operands := mapped(types, unbound)
	for _, operand := range operands {
		if err := b.materialize(operand); err != nil {
			return nil, err
		}
	}
	results, err := b.lower(kernel, args, operands, resultTypes)
	if err != nil {
		return nil, err
	}
	return r.runOnce(b, results)
}

// runOnce finishes and runs the plan of one op.
func (r *run) runOnce(b *builder, results []binding) ([]op.Datum, error) {
	for _, result := range results {
		b.export(result, r.pool == r.evalPool)
	}
	p, err := b.finish()
	if err != nil {
		return nil, err
	}
	if err := r.bind(p); err != nil {
		return nil, err
	}
	if err := r.runTasks(p); err != nil {
		if at, ok := errors.AsType[*ir.OpError](err); ok {
			err = at.Err // the caller names the op
		}
		return nil, err
	}
	return r.viewAll(results), nil
}
