package onnx

import (
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/rules/prim"
)

var linalgRules = map[string]rule{
	"matmul": one(func(c *call) value {
		return transposedIf(c.promoted("x"), c.Bool("transpose_x")).matmul(transposedIf(c.promoted("y"), c.Bool("transpose_y")))
	}),
	"matmul_with_flatten": one(func(c *call) value {
		x, y, rows, inner := c.in("x"), c.in("y"), c.Int("x_num_col_dims"), c.Int("y_num_col_dims")
		product := x.op("Flatten", attrs{"axis": rows}).matmul(y.op("Flatten", attrs{"axis": inner}))
		return product.reshape(x.dims(0, rows), y.dims(inner, y.rank()))
	}),
	"dot": one(func(c *call) value { return c.promoted("x").mul(c.promoted("y")).sum(-1) }),
	"multi_dot": one(func(c *call) value {
		factors := c.items("x")
		for _, factor := range factors[1:] {
			factors[0] = factors[0].matmul(factor)
		}
		return factors[0]
	}),
	"einsum": one(einsum),
	"bilinear": one(func(c *call) value {
		form := c.in("x").matmul(c.in("weight")).mul(c.in("y")).sum(2).transpose(1, 0)
		if c.Has("bias") {
			return form.add(c.in("bias"))
		}
		return form
	}),
	"kron": one(kron), "cross": one(cross), "matrix_power": one(matrixPower),
	"det": one(func(c *call) value { return c.x().op("Det") }),
}

func (x value) matmul(y value) value { return x.op("MatMul", y) }

func transposedIf(x value, transposed bool) value {
	if !transposed || x.rank() < 2 {
		return x
	}
	return x.moveAxis(x.rank()-1, x.rank()-2)
}

// einsum has a plain equation of one or two operands, by its Portable rule. An axis that is broadcast is dropped first.
func einsum(c *call) value {
	left, right, _ := strings.Cut(c.Str("equation"), "->")
	operands, terms := c.items("x"), strings.Split(left, ",")
	for i := 0; i < len(terms) && len(terms) == 2; i++ {
		for axis, size := range slices.Backward(operands[i].shape) {
			if size == 1 && strings.Contains(terms[1-i], terms[i][axis:axis+1]) {
				operands[i], terms[i] = operands[i].squeeze(axis), terms[i][:axis]+terms[i][axis+1:]
			}
		}
	}
	return operands[0].op("Einsum", operands[1:], attrs{"equation": strings.Join(terms, ",") + "->" + right})
}

func kron(c *call) value {
	rank := c.out().Rank()
	spread := func(v value, at int) (value, value) {
		v = v.unsqueeze(prim.Span(0, rank-v.rank())...)
		var ones []int
		for axis := range rank {
			ones = append(ones, 2*axis+at)
		}
		return v.unsqueeze(ones...), v.sizes()
	}
	x, xSizes := spread(c.promoted("x"), 1)
	y, ySizes := spread(c.promoted("y"), 0)
	return x.mul(y).reshape(xSizes.mul(ySizes))
}

func cross(c *call) value {
	const firstOfThree = 9 // Paddle's word for the first axis of size 3
	x, y, axis := c.promoted("x"), c.promoted("y"), c.Int("axis")
	if axis == firstOfThree {
		if axis = slices.Index(x.shape, 3); axis < 0 {
			refuse("its axis is not known until the program runs")
		}
	}
	next, last := c.ints(1, 2, 0), c.ints(2, 0, 1)
	return x.gather(axis, next).mul(y.gather(axis, last)).sub(x.gather(axis, last).mul(y.gather(axis, next)))
}

func matrixPower(c *call) value {
	x, n := c.x(), c.Int("n")
	if n < 0 {
		refuse("ONNX has no inverse")
	}
	side := x.dim(-1).iota()
	result := side.equal(side.unsqueeze(1)).as(x.dtype).expand(x.sizes())
	for ; n > 0; n, x = n/2, x.matmul(x) {
		if n%2 == 1 {
			result = result.matmul(x)
		}
	}
	return result
}
