package symbolic

import (
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Inferred is the rule of an op that takes any sizes, and whose results' sizes are numbers or depend on data.
func Inferred(*Op) {}

// Unchanged is the rule of an op that takes any sizes, and gives each result of that rank the shape of its first operand.
func Unchanged(o *Op) {
	for i := range o.results {
		o.results[i] = Tensor(o.operands[0].Dims...)
	}
}

// Copy is the rule of an op whose first result is its first operand.
func Copy(o *Op) { o.SetValue(o.Schema.Results[0].Name, o.operands[0]) }

// Shaped returns the rule of an op that is told the shape of its first result.
func Shaped(argument string) Rule {
	return func(o *Op) { o.Set(o.Schema.Results[0].Name, o.Extents(argument)...) }
}

// Elementwise returns the rule of an op that broadcasts its Tensor operands. An op that models apply to sizes
// gives the function of an element of each.
func Elementwise(f func(o *Op, x []Number) Number) Rule {
	return func(o *Op) {
		var operands []Value
		var shapes [][]dim.Expr
		for _, p := range o.Schema.Params {
			if v := o.Operand(p.Name); p.Role == op.OneTensor && v.Type.Kind == ir.Tensor {
				operands, shapes = append(operands, v), append(shapes, v.Dims)
			}
		}
		o.results[0] = Tensor(o.Broadcast(shapes...)...)
		if count := o.types[0].Shape.Len(); f != nil && count > 0 && count <= maxContents {
			o.results[0].contents = o.mapContents(f, operands, o.types[0].Shape)
		}
	}
}

func (o *Op) mapContents(f func(*Op, []Number) Number, operands []Value, shape tensor.Shape) []Number {
	columns := make([][]Number, len(operands))
	for i, v := range operands {
		var ok bool
		if columns[i], ok = v.Contents(); !ok || len(columns[i]) != 1 && len(columns[i]) != shape.Len() {
			return nil
		}
	}
	if !slices.ContainsFunc(slices.Concat(columns...), Number.known) {
		return nil
	}
	results, row := make([]Number, shape.Len()), make([]Number, len(operands))
	for i := range results {
		for j, column := range columns {
			row[j] = column[i%len(column)]
		}
		results[i] = f(o, row)
	}
	return results
}

// Unary is [Elementwise] for a function of one number, which may be nil.
func Unary(f func(x Number) Number) Rule {
	if f == nil {
		return nil
	}
	return Elementwise(func(_ *Op, x []Number) Number { return f(x[0]) })
}

// Binary is [Elementwise] for a function of two numbers, which may be nil.
func Binary(f func(x, y Number) Number) Rule {
	if f == nil {
		return nil
	}
	return Elementwise(func(_ *Op, x []Number) Number { return f(x[0], x[1]) })
}

// NewArray is the rule of an op that makes a tensor array without elements.
func NewArray(o *Op) { o.results[0].blank = true }
