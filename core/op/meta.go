package op

import (
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Meta is what an InferMeta function works on. A result that it does not set is absent.
type Meta struct {
	*Args
	dialects ir.Dialects
	results  []ir.Type
}

// Infer returns the types of the op's results.
func (a *Args) Infer(dialects ir.Dialects) ([]ir.Type, error) {
	if err := a.Schema.checkOperands(a); err != nil {
		return nil, abort.Misfit{Err: err}
	}
	m := &Meta{Args: a, dialects: dialects, results: make([]ir.Type, len(a.Schema.Results))}
	if err := abort.Guard(func() error { return a.Schema.InferMeta(m) }); err != nil {
		return nil, abort.Misfit{Err: err}
	}
	if err := checkSizes(m.results); err != nil {
		return nil, abort.Misfit{Err: err}
	}
	m.shareLoD()
	return m.results, nil
}

// Set makes a result a tensor. It keeps shape, in which anything below zero is unknown.
func (m *Meta) Set(result string, dtype tensor.DType, shape tensor.Shape) {
	if len(shape) > tensor.MaxRank {
		abort.With("%s would have rank %d, past the limit of %d", result, len(shape), tensor.MaxRank)
	}
	if slices.ContainsFunc(shape, func(d int) bool { return d < tensor.Unknown }) {
		shape = slices.Clone(shape)
		for i, d := range shape {
			shape[i] = max(d, tensor.Unknown)
		}
	}
	m.SetType(result, ir.TensorOf(dtype, shape...))
}

// SetLike gives a result the dtype and shape of an operand.
func (m *Meta) SetLike(result, operand string) { m.SetType(result, m.Type(operand).Bare()) }

// SetType gives a result any type, with whatever that says of the contents.
func (m *Meta) SetType(result string, t ir.Type) { m.results[m.resultIndex(result)] = t }

// SetList sets the types in a Tensor[] or Any... result.
func (m *Meta) SetList(result string, items []ir.Type) {
	if i := m.resultIndex(result); m.Schema.Results[i].Role == Variadic {
		m.results = append(m.results[:i], items...)
		return
	}
	m.SetType(result, ir.VectorOf(items...))
}

// SetInts records the contents of an integer result that is set already, with ir.UnknownInt for the elements that
// are not known. This is how sizes travel from shape through slice and stack to reshape. If all are known the op is not run.
func (m *Meta) SetInts(result string, ints []int) {
	t := &m.results[m.resultIndex(result)]
	*t = t.WithInts(ints)
}

// Declared returns the type that a result has in the program, which is Absent for a new op. It is a hint, for
// a rank or a vector's length that unknown dimensions leave open. It must not decide what the op computes: passes
// build ops anew, and merge those whose operands and attributes are equal.
func (m *Meta) Declared(result string) ir.Type {
	if v := m.Op.Result(m.resultIndex(result)); v != nil {
		return v.Type
	}
	return ir.Type{}
}

// InferRegion gives the arguments of a region's block their types, infers the block, and returns the types that it yields.
func (m *Meta) InferRegion(region int, args []ir.Type) []ir.Type {
	if region >= len(m.Op.Regions()) {
		abort.With("it has %d regions, want at least %d", len(m.Op.Regions()), region+1)
	}
	block := m.Op.Regions()[region].Block()
	if len(block.Args()) != len(args) {
		abort.With("its block has %d arguments, want %d", len(block.Args()), len(args))
	}
	for i, arg := range block.Args() {
		arg.Type = args[i]
	}
	if err := block.Infer(m.dialects); err != nil {
		abort.With("%w", err)
	}
	yielded := make([]ir.Type, len(block.Yielded()))
	for i, v := range block.Yielded() {
		if v != nil {
			yielded[i] = v.Type
		}
	}
	return yielded
}

// shareLoD gives the sequence offsets of the first operand that has any to the results with as many rows.
func (m *Meta) shareLoD() {
	var source ir.Type
	for _, t := range slices.Backward(m.types) {
		if len(t.Items) > 0 {
			t = t.Items[0]
		}
		if t.LoD != nil && t.Rank() > 0 {
			source = t
		}
	}
	for i, t := range m.results {
		if source.LoD != nil && t.LoD == nil && t.Rank() > 0 && t.Shape[0] == source.Shape[0] {
			m.results[i].LoD = source.LoD
		}
	}
}
