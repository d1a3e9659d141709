package linalg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// plainProduct is the kernel of an op that is matmul of its first two operands, for certain ranks.
var plainProduct = lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error {
	x, y, out := factors(l, l.Schema.Params[0].Name, l.Schema.Params[1].Name)
	return multiply(l, out, x, y, transposes{}, driver.Epilogue{})
})

var bmm = declare.Op{
	Signature: "bmm(Tensor x, Tensor y) -> out",
	Legacy:    []declare.Legacy{{Type: "bmm"}},
	InferMeta: func(m *op.Meta) error { return inferStacks(m, 3) },
	Symbolic:  func(o *symbolic.Op) { o.Set("out", stacksDims(o)...) },
	Decompose: decomposeProduct,
	Kernels:   []op.Kernel{plainProduct},
}

// inferStacks is the rule for x and y that have the given rank and, unlike matmul's, the same batch.
func inferStacks(m *op.Meta, rank int) error {
	if err := infermeta.WantRank(m, "x", rank); err != nil {
		return err
	}
	want := slices.Concat(m.Shape("x")[:rank-2], infermeta.UnknownShape(2))
	return cmp.Or(infermeta.WantShape(m, "y", want...), setMatmulResult(m, "x", "y", transposes{}))
}

func stacksDims(o *symbolic.Op) []dim.Expr {
	x := o.Dims("x")
	o.Match("y", append(x[:len(x)-2], dim.Expr{}, dim.Expr{})...)
	return productDims(o, "x", "y", transposes{})
}

var mv = declare.Op{
	Signature: "mv(Tensor x, Tensor vec) -> out",
	Legacy:    []declare.Legacy{{Type: "mv"}},
	InferMeta: func(m *op.Meta) error {
		return cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantRank(m, "vec", 1), setMatmulResult(m, "x", "vec", transposes{}))
	},
	Symbolic:  func(o *symbolic.Op) { o.Set("out", productDims(o, "x", "vec", transposes{})...) },
	Decompose: decomposeProduct,
	Kernels:   []op.Kernel{plainProduct},
}

// decomposeProduct serves the ops that are matmul of their two operands.
var decomposeProduct = prim.One(func(in prim.Args) prim.Term {
	return in.In(in.Schema.Params[0].Name).Apply("matmul", in.In(in.Schema.Params[1].Name))
})

var dot = declare.Op{
	Signature: "dot(Tensor x, Tensor y) -> out",
	Legacy:    []declare.Legacy{{Type: "dot"}},
	InferMeta: func(m *op.Meta) error {
		x := m.Shape("x")
		if err := cmp.Or(infermeta.WantRank(m, "x", 1, 2), infermeta.WantShape(m, "y", x...), wantDTypeOf(m, "x", "y")); err != nil {
			return err
		}
		m.Set("out", m.DType("x"), x[:len(x)-1])
		return nil
	},
	Symbolic: func(o *symbolic.Op) {
		x := o.Match("y", o.Dims("x")...)
		o.Set("out", x[:len(x)-1]...)
		o.Work(x...)
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error {
		x, y, out := factors(l, "x", "y")
		rows := tensor.Shape{out.Shape.Len(), 1, x.Shape[len(x.Shape)-1]}
		return multiply(l, out, x.Reshaped(rows...), y.Reshaped(rows...), transposes{y: true}, driver.Epilogue{})
	})},
	Gradient: gradDot,
}

var gradDot = adjoint.Through(prim.One(func(in prim.Args) prim.Term { return in.In("x").Mul(in.In("y")).Sum([]int{-1}, false) }))

var multiDot = declare.Op{
	Signature: "multi_dot(Tensor[] x) -> out",
	Legacy:    []declare.Legacy{{Type: "multi_dot"}},
	InferMeta: inferMultiDot,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Numbers, lowerMultiDot)},
	Gradient:  gradMultiDot,
}

func inferMultiDot(m *op.Meta) error {
	chain := m.Types("x")
	if len(chain) < 2 {
		return fmt.Errorf("x holds %d tensors, want at least 2", len(chain))
	}
	shape := chain[0].Shape
	for i, factor := range chain {
		atEnd := i == 0 || i == len(chain)-1
		if factor.DType != chain[0].DType || factor.Rank() != 2 && (factor.Rank() != 1 || !atEnd) {
			return fmt.Errorf("tensor %d of x is %v, want a %v matrix or, at either end, a vector", i, factor, chain[0].DType)
		}
		if i > 0 {
			p, err := pair(shape, factor.Shape, transposes{})
			if err != nil {
				return err
			}
			shape = p.out
		}
	}
	m.Set("out", chain[0].DType, shape)
	return nil
}

// lowerMultiDot multiplies, each time, the two neighbours whose product is smallest.
func lowerMultiDot(l *lowering.Call) error {
	dtype := lowering.ComputeType(l.ResultType("out").DType)
	chain := l.Ins("x")
	for len(chain) > 1 {
		var at int
		var shape tensor.Shape
		for i := range len(chain) - 1 {
			if p, _ := pair(chain[i].Shape, chain[i+1].Shape, transposes{}); i == 0 || p.out.Len() < shape.Len() {
				at, shape = i, p.out
			}
		}
		product := l.Temp(dtype, shape)
		if err := multiply(l, product, l.Cast(chain[at], dtype), l.Cast(chain[at+1], dtype), transposes{}, driver.Epilogue{}); err != nil {
			return err
		}
		chain = slices.Replace(chain, at, at+2, product)
	}
	l.Forward("out", chain[0])
	return nil
}

var gradMultiDot = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	chain := in.List("x")
	for _, next := range chain[1:] {
		chain[0] = chain[0].Apply("matmul", next)
	}
	return chain[0].Reshape(prim.Of(in.B, in.Op.Result(0)).Shape())
}))

// matmulWithFlatten takes each factor as a matrix, whose rows are its first num_col_dims dimensions.
var matmulWithFlatten = declare.Op{
	Signature: "matmul_with_flatten(Tensor x, Tensor y, int x_num_col_dims = 1, int y_num_col_dims = 1) -> out",
	Legacy: []declare.Legacy{
		{Type: "mul", Defaults: ir.Attrs{"x_num_col_dims": ir.Int32(1), "y_num_col_dims": ir.Int32(1)}, Import: importMul},
		{Type: "fc", Names: op.Names{"x": "Input", "y": "W"}, Defaults: ir.Attrs{"in_num_col_dims": ir.Int32(1)}, Import: importFC},
	},
	InferMeta: func(m *op.Meta) error {
		x, y, xSplit, ySplit := m.Shape("x"), m.Shape("y"), m.Int("x_num_col_dims"), m.Int("y_num_col_dims")
		if xSplit < 1 || xSplit >= len(x) || ySplit < 1 || ySplit >= len(y) {
			return fmt.Errorf("cannot split %v after %d dimensions and %v after %d: want some on either side", x, xSplit, y, ySplit)
		}
		_, err := pair(flattened(x, xSplit), flattened(y, ySplit), transposes{})
		m.Set("out", m.DType("x"), slices.Concat(x[:xSplit], y[ySplit:]))
		return cmp.Or(err, wantDTypeOf(m, "x", "y"))
	},
	Symbolic: func(o *symbolic.Op) {
		x, y, xSplit, ySplit := o.Dims("x"), o.Dims("y"), o.Int("x_num_col_dims"), o.Int("y_num_col_dims")
		out := slices.Concat(x[:xSplit], y[ySplit:])
		o.Set("out", out...)
		o.Work(dim.Product(out...), o.Unify(dim.Product(x[xSplit:]...), dim.Product(y[:ySplit]...)))
	},
	Kernels: []op.Kernel{lowering.Kernel(tensor.Numbers, func(l *lowering.Call) error {
		x, y, out := factors(l, "x", "y")
		x.Shape, y.Shape = flattened(x.Shape, l.Int("x_num_col_dims")), flattened(y.Shape, l.Int("y_num_col_dims"))
		return multiply(l, out, x, y, transposes{}, driver.Epilogue{})
	})},
	Gradient: gradMatmulWithFlatten,
}

func flattened(shape tensor.Shape, split int) tensor.Shape {
	return tensor.Shape{shape[:split].Len(), shape[split:].Len()}
}

// buildFlatProduct prefers matmul, which the passes know, where nothing needs flattening.
func buildFlatProduct(b *ir.Builder, x, y *ir.Value, xSplit, ySplit int) *ir.Value {
	if x != nil && y != nil && xSplit == x.Type.Rank()-1 && ySplit == 1 && y.Type.Rank() == 2 {
		return b.Value("matmul", x, y)
	}
	return b.Value("matmul_with_flatten", x, y, xSplit, ySplit)
}

func importMul(m *legacy.Import) {
	m.SetOutput("Out", buildFlatProduct(m.B, m.Input("X"), m.Input("Y"), m.Int("x_num_col_dims"), m.Int("y_num_col_dims")))
}

func importFC(m *legacy.Import) {
	weight := m.Input("W")
	if m.Bool("padding_weights") {
		const padding = 4 // rows and columns, which Paddle's optimiser adds for its BLAS
		weight = m.B.Value("slice", weight, ir.Named{"axes": []int{0, 1}, "starts": []int{0, 0}, "ends": []int{-padding, -padding}})
	}
	out := buildFlatProduct(m.B, m.Input("Input"), weight, m.Int("in_num_col_dims"), 1)
	if bias := m.Input("Bias"); bias != nil {
		out = m.B.Value("add", out, bias)
	}
	switch activation := m.Str("activation_type"); activation {
	case "":
	case "relu":
		out = m.B.Value("relu", out)
	default:
		m.B.Fail(fmt.Errorf("activation_type is %q, want relu or none", activation))
	}
	m.SetOutput("Out", out)
}

var gradMatmulWithFlatten = adjoint.Through(prim.One(func(in prim.Args) prim.Term {
	x, y, xSplit, ySplit := in.In("x"), in.In("y"), in.Int("x_num_col_dims"), in.Int("y_num_col_dims")
	matrix := func(t prim.Term, split int) prim.Term {
		return t.Apply("flatten", split, -1).Apply("flatten", 0, split-1)
	}
	return matrix(x, xSplit).Apply("matmul", matrix(y, ySplit)).Reshape(x.Dims(0, xSplit), y.Dims(ySplit, y.Rank()))
}))

var cross = declare.Op{
	Signature: "cross(Tensor x, Tensor y, int axis = 9) -> out",
	Legacy:    []declare.Legacy{{Type: "cross", Names: op.Names{"axis": "dim"}}},
	InferMeta: func(m *op.Meta) error {
		_, err := crossAxis(m.Args)
		return cmp.Or(err, infermeta.WantShape(m, "y", m.Shape("x")...), wantDTypeOf(m, "x", "y"), infermeta.Unchanged(m))
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Only(tensor.Float32), crossSingles), op.OnHost(tensor.Numbers, func(c *op.Call) error {
		axis, err := crossAxis(c.Args)
		if err != nil {
			return err
		}
		ahead := func(operand string, by int) *tensor.Tensor {
			return c.Eval("roll", c.Tensor(operand), []int{-by}, []int{axis})
		}
		c.Set("out", c.Eval("subtract", c.Eval("multiply", ahead("x", 1), ahead("y", 2)), c.Eval("multiply", ahead("x", 2), ahead("y", 1))))
		return nil
	})},
	Gradient: gradCross,
}

func crossSingles(c *op.Call) error {
	axis, err := crossAxis(c.Args)
	if err != nil {
		return err
	}
	x, y, out, step := op.In[float32](c, "x"), op.In[float32](c, "y"), op.Out[float32](c, "out"), c.Shape("x")[axis+1:].Len()
	c.For(len(out)/max(3*step, 1), 3*step, func(start, end int) {
		for first := 3 * step * start; first < 3*step*end; first += 3 * step {
			for i := first; i < first+step; i++ {
				j, k := i+step, i+2*step
				// The conversions forbid a fused multiply-add, with which parallel vectors would not give 0.
				out[i] = float32(x[j]*y[k]) - float32(x[k]*y[j])
				out[j] = float32(x[k]*y[i]) - float32(x[i]*y[k])
				out[k] = float32(x[i]*y[j]) - float32(x[j]*y[i])
			}
		}
	})
	return nil
}

func crossAxis(in *op.Args) (int, error) {
	const firstOfThree = 9 // Paddle's way to name no axis
	x, named := in.Shape("x"), in.Int("axis")
	for axis, size := range x {
		if infermeta.Agree(size, 3) && (named == firstOfThree || named == axis || named == axis-len(x)) {
			return axis, nil
		}
	}
	return 0, fmt.Errorf("x has the shape %v and axis is %d, want an axis of size 3", x, named)
}

var gradCross = adjoint.Of(func(r adjoint.Rule) {
	r.Give("x", r.With(ir.Named{"x": r.In("y"), "y": r.D("out")}))
	r.Give("y", r.With(ir.Named{"x": r.D("out"), "y": r.In("x")}))
})
