// Package ir is Paddle's intermediate representation: programs in SSA form, made of ops with typed attributes
// and nested regions. It gives them structure and a text form; what each op means is declared in package op.
package ir

import (
	"maps"

	"github.com/pir/pir/core/tensor"
)

// Program is a model: its ops and its weights. It is not safe to change one from several goroutines.
type Program struct {
	Body *Block
	// Params holds the weights by name. A program that was loaded without them lacks their entries.
	Params map[string]*tensor.Tensor
}

// NewProgram returns an empty program.
func NewProgram() *Program {
	return &Program{Body: &Block{}, Params: map[string]*tensor.Tensor{}}
}

// Clone returns a copy that shares only the weights' memory.
func (p *Program) Clone() *Program {
	clone := NewProgram()
	maps.Copy(clone.Params, p.Params)
	Mapping{}.cloneBlock(clone.Body, p.Body)
	return clone
}

// AddParameter makes t the weight of that name, and returns it as the result of a new op at the start of the program.
func (p *Program) AddParameter(name string, t *tensor.Tensor) *Value {
	p.Params[name] = t
	op := NewOp(ParameterOp, nil, Attrs{"parameter_name": String(name)}, ConstOf(t))
	p.Body.Insert(op, p.Body.First())
	return op.Result(0)
}

// ParameterName returns the name of the weight that op reads, if it is a builtin.parameter.
func (op *Op) ParameterName() (string, bool) {
	name, ok := op.Attrs["parameter_name"].(String)
	return string(name), ok && op.Name == ParameterOp
}

// Mapping says which value stands for which in a copy. A value with no entry stands for itself.
type Mapping map[*Value]*Value

// Of returns the value that stands for v.
func (m Mapping) Of(v *Value) *Value {
	if mapped, ok := m[v]; ok {
		return mapped
	}
	return v
}

// Clone returns a copy of op, in no block, that reads the mapped operands. It adds the results to the mapping.
func (m Mapping) Clone(op *Op) *Op {
	clone := NewOp(op.Name, nil, maps.Clone(op.Attrs))
	clone.Line = op.Line
	for _, operand := range op.operands {
		clone.AddOperand(m.Of(operand))
	}
	for _, region := range op.regions {
		m.cloneBlock(clone.AddRegion().block, region.block)
	}
	for _, result := range op.results {
		m[result] = clone.AddResult(result.Type)
		m[result].Name = result.Name
	}
	return clone
}

func (m Mapping) cloneBlock(to, from *Block) {
	for _, arg := range from.args {
		m[arg] = to.AddArg(arg.Type)
		m[arg].Name = arg.Name
	}
	for op := range from.Ops() {
		to.Append(m.Clone(op))
	}
}
