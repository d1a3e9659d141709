package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Op is what a [Rule] works on. Reading an attribute that only the run knows ends the rule, as if the op had none.
type Op struct {
	*op.Args
	analysis          *Analysis
	operands, results []Value
	types             []ir.Type // of the results
}

// Operand returns what is known of an operand.
func (o *Op) Operand(name string) Value {
	if i := o.Schema.Param(name).Operand; i >= 0 && i < len(o.operands) {
		return o.operands[i]
	}
	return Value{}
}

// Operands returns the values in a Tensor[] or Any... operand.
func (o *Op) Operands(name string) []Value {
	if p := o.Schema.Param(name); p.Role == op.Variadic {
		return o.operands[min(p.Operand, len(o.operands)):]
	}
	return o.Operand(name).Items
}

// Dims returns a copy of an operand's dimensions.
func (o *Op) Dims(name string) []dim.Expr { return slices.Clone(o.Operand(name).Dims) }

// First returns the name of the op's first operand.
func (o *Op) First() string { return o.Schema.Params[0].Name }

// Sizes reads a list of integers from an attribute or an operand. Any of them may be unknown.
func (o *Op) Sizes(name string) []dim.Expr {
	if o.Type(name).Kind == ir.Absent {
		return dim.List(o.Ints(name)...)
	}
	contents, ok := o.Operand(name).Contents()
	if !ok {
		o.Guess(dim.Expr{}) // as a rule it decides a rank
		abort.With("the length of %s %w", name, op.ErrNotKnown)
	}
	sizes := make([]dim.Expr, len(contents))
	for i, n := range contents {
		sizes[i] = n.Int()
	}
	return sizes
}

// Number reads one number from an attribute or an operand.
func (o *Op) Number(name string) Number {
	if o.Type(name).Kind == ir.Absent {
		return Real(o.Float(name))
	}
	if contents, _ := o.Operand(name).Contents(); len(contents) == 1 {
		return contents[0]
	}
	return Number{}
}

// Axis reads an axis, and counts it from the front.
func (o *Op) Axis(name string, rank int) int { return Wrap(o.Int(name), rank) }

// Wrap counts an axis from the front.
func Wrap(axis, rank int) int { return (axis + max(rank, 1)) % max(rank, 1) }

// Inferred returns the type that infer-meta gave a result.
func (o *Op) Inferred(result string) ir.Type { return o.types[o.Schema.ResultIndex(result)] }

// Set gives a result its dimensions.
func (o *Op) Set(result string, dims ...dim.Expr) { o.SetValue(result, Tensor(dims...)) }

// SetValue gives a result its dimensions, contents and items.
func (o *Op) SetValue(result string, v Value) {
	if i := o.Schema.ResultIndex(result); i < len(o.results) {
		if contents, ok := v.Contents(); ok && v.Type.Const != nil && o.types[i].Const == nil {
			v.contents = contents
		}
		o.results[i] = v
	}
}

// SetList sets the values in a Tensor[] or Any... result.
func (o *Op) SetList(result string, items []Value) {
	if i := o.Schema.ResultIndex(result); o.Schema.Results[i].Role == op.Variadic {
		copy(o.results[i:], items)
		return
	}
	o.SetValue(result, Value{Items: items})
}

// SetView gives a result the elements of an operand, under other dimensions.
func (o *Op) SetView(result, operand string, dims ...dim.Expr) {
	contents, _ := o.Operand(operand).Contents()
	o.SetValue(result, Tensor(dims...).Holding(contents))
}

// DataDependent returns a new symbol, for a size that depends on data and that several dimensions share.
func (o *Op) DataDependent() dim.Expr { return o.analysis.newSymbol(o.Op) }

// Work says that the op's FLOPs are proportional to a product. By default it is that of its first result's dimensions.
func (o *Op) Work(factors ...dim.Expr) { o.analysis.work[o.Op] = dim.Product(factors...) }

// Require states a condition without which the op fails. One that is unknown is left to the run.
func (o *Op) Require(condition dim.Expr) {
	if condition.Known() && !condition.Is(1) {
		o.analysis.require(dim.Or(condition, dim.Not(o.analysis.assumed)), o.Op)
	}
}

func (a *Analysis) require(condition dim.Expr, source *ir.Op) {
	for _, part := range condition.Conjuncts() {
		if part.Known() && !part.Is(1) {
			a.needs = append(a.needs, need{part, source})
		}
	}
}
