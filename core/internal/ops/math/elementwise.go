package math

import (
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// integers are the dtypes that the host computes as int64.
const integers = tensor.Bools | tensor.Ints

var doubles = tensor.Only(tensor.Float64)

// promote returns the dtype in which two meet. They are numbered from the narrowest to the widest.
func promote(a, b tensor.DType) tensor.DType {
	switch tensor.Only(a, b) {
	case tensor.Halves:
		return tensor.Float32
	case tensor.Only(tensor.Float64, tensor.Complex64):
		return tensor.Complex128
	default:
		return max(a, b)
	}
}

// promotedXY promotes two operands, which Paddle does in Python before they reach an op.
var promotedXY = declare.Takes{"x": promoted, "y": promoted}

func promoted(in *op.Args) tensor.DType { return promote(in.DType("x"), in.DType("y")) }

// A dtypeRule gives a result's dtype from that of the operands.
type dtypeRule func(tensor.DType) tensor.DType

func sameDType(dtype tensor.DType) tensor.DType { return dtype }

func toBool(tensor.DType) tensor.DType { return tensor.Bool }

// toFloat is the rule of the functions that take integers and give fractions.
func toFloat(dtype tensor.DType) tensor.DType {
	if integers.Has(dtype) {
		return tensor.Float32
	}
	return dtype
}

// broadcasting returns the infer-meta of an op whose Tensor operands are broadcast and promoted.
func broadcasting(rule dtypeRule) func(*op.Meta) error {
	if rule == nil {
		rule = sameDType
	}
	return func(m *op.Meta) error {
		var shapes []tensor.Shape
		var dtype tensor.DType
		for _, name := range lowering.TensorOperands(m.Args) {
			shapes, dtype = append(shapes, m.Shape(name)), promote(dtype, m.DType(name))
		}
		shape, err := infermeta.Broadcast(shapes...)
		m.Set("out", rule(dtype), shape)
		return err
	}
}

// spread returns an operand's elements as T, repeated over a shape.
func spread[T tensor.Element](c *op.Call, operand string, shape tensor.Shape) []T {
	return tensor.Values[T](strided.Spread(c.Tensor(operand).As(tensor.DTypeOf[T]()), shape))
}

// elementCost is the work of a call through a function value, in elements touched.
const elementCost = 8

// map1 sets out to f of each element of x.
func map1[T, R tensor.Element](c *op.Call, f func(T) R) error {
	x, out := op.In[T](c, "x"), op.Out[R](c, "out")
	c.For(len(out), elementCost, func(start, end int) {
		for i := start; i < end; i++ {
			out[i] = f(x[i])
		}
	})
	return nil
}

// map2 sets out to f of each pair of elements of x and y.
func map2[T, R tensor.Element](c *op.Call, f func(x, y T) R) error {
	shape := c.ResultType("out").Shape
	x, y, out := spread[T](c, "x", shape), spread[T](c, "y", shape), op.Out[R](c, "out")
	c.For(len(out), elementCost, func(start, end int) {
		for i := start; i < end; i++ {
			out[i] = f(x[i], y[i])
		}
	})
	return nil
}

func each[T, R tensor.Element](dtypes tensor.DTypes, f func(T) R) op.Kernel {
	return op.OnHost(dtypes, func(c *op.Call) error { return map1(c, f) })
}

func pairs[T, R tensor.Element](dtypes tensor.DTypes, f func(x, y T) R) op.Kernel {
	return op.OnHost(dtypes, func(c *op.Call) error { return map2(c, f) })
}

// A unary is a row in a table of functions of one tensor.
type unary struct {
	name string
	// attrs is the rest of the signature's parameters.
	attrs     string
	legacy    []declare.Legacy
	inPlace   bool
	primitive bool
	dtype     dtypeRule
	// formula or else real serves floats, and the integers that no other kernel takes, which become floats.
	formula formula
	real    func(float64) float64
	// single takes the place of real for all but float64.
	single    func(x term) term
	complex   func(complex128) complex128
	kernels   []op.Kernel
	decompose func(b *ir.Builder, in *op.Args) []*ir.Value
	gradient  func(*op.Backward)
	// sizes is the function of symbolic numbers, if models apply it to sizes.
	sizes func(x symbolic.Number) symbolic.Number
}

func (u unary) def() declare.Op {
	def := rowDef(u.name, "Tensor x", u.attrs, u.legacy, u.inPlace)
	def.InferMeta, def.Formula, def.Decompose = broadcasting(u.dtype), u.formula, u.decompose
	def.Kernels, def.Gradient, def.Symbolic = slices.Clone(u.kernels), u.gradient, symbolic.Unary(u.sizes)
	if u.primitive {
		def.Traits |= op.Primitive
	}
	dtypes := tensor.Floats
	if u.dtype != nil && u.dtype(tensor.Int32) == tensor.Float32 {
		dtypes |= integers
		if u.formula != nil {
			def.Kernels = append(def.Kernels, converting(integers, u.formula))
		}
	}
	if u.single != nil {
		def.Kernels = append(def.Kernels, converting(dtypes&^doubles, of1(u.single)))
	}
	if u.real != nil {
		def.Kernels = append(def.Kernels, each(dtypes, u.real))
	}
	if u.complex != nil {
		def.Kernels = append(def.Kernels, each(tensor.Complexes, u.complex))
	}
	return def
}

// rowDef returns what all the rows of all the tables share.
func rowDef(name, operands, attrs string, forms []declare.Legacy, inPlace bool) declare.Op {
	if attrs != "" {
		operands += ", " + attrs
	}
	def := declare.Op{Signature: name + "(" + operands + ") -> out", Traits: op.Elementwise, Legacy: forms}
	if strings.Contains(operands, "Tensor y") {
		def.Takes = promotedXY
	}
	if forms == nil {
		def.Legacy = was(name)
	}
	if len(def.Legacy) > 0 && def.Legacy[0].Import == nil && def.Legacy[0].Export == nil {
		def.Legacy = slices.Clone(def.Legacy)
		def.Legacy[0].Export = exportRow
	}
	if inPlace {
		def.InPlace = overwritesX
	}
	return def
}

// A binary is a row in a table of functions of two tensors, which are broadcast and promoted.
type binary struct {
	name        string
	legacy      []declare.Legacy
	inPlace     bool
	primitive   bool
	commutative bool
	traits      op.Traits
	// infer replaces the usual rule.
	infer   func(*op.Meta) error
	formula formula
	real    func(x, y float64) float64
	complex func(x, y complex128) complex128
	// step or else integer serves integers, and passes sizes along.
	step      driver.IntegerOp
	integer   func(x, y int64) int64
	kernels   []op.Kernel
	decompose func(b *ir.Builder, in *op.Args) []*ir.Value
	gradient  func(*op.Backward)
	shard     func(*op.Args, *spmd.Rule)
	// sizes is the function of symbolic numbers, if models apply it to sizes.
	sizes func(x, y symbolic.Number) symbolic.Number
}

func (b binary) def() declare.Op {
	def := rowDef(b.name, "Tensor x, Tensor y", "", b.legacy, b.inPlace)
	def.InferMeta, def.Formula, def.Decompose, def.KernelKey = b.inferMeta, b.formula, b.decompose, "out"
	def.Traits, def.Commutative = def.Traits|b.traits, b.commutative
	if b.primitive {
		def.Traits |= op.Primitive
	}
	def.Kernels, def.Gradient, def.Shard, def.Symbolic = slices.Clone(b.kernels), b.gradient, b.shard, symbolic.Binary(b.sizes)
	if b.formula != nil {
		def.Kernels = append(def.Kernels, converting(tensor.Floats, b.formula))
	}
	if b.real != nil {
		def.Kernels = append(def.Kernels, pairs(tensor.Floats, b.real))
	}
	if b.step != 0 {
		def.Kernels = append(def.Kernels, integerPairs(integers, b.step))
	}
	if b.integer != nil {
		def.Kernels = append(def.Kernels, pairs(integers, b.integer))
	}
	if b.complex != nil {
		def.Kernels = append(def.Kernels, pairs(tensor.Complexes, b.complex))
	}
	return def
}

func (b binary) inferMeta(m *op.Meta) error {
	infer := b.infer
	if infer == nil {
		infer = broadcasting(nil)
	}
	if err := infer(m); err != nil {
		return err
	}
	if b.step != 0 {
		b.passSizes(m, b.step.Of)
	} else if b.integer != nil {
		b.passSizes(m, b.integer)
	}
	return nil
}

// passSizes computes what it can of the result from operands that hold sizes, one for each element or one for all.
func (b binary) passSizes(m *op.Meta, f func(x, y int64) int64) {
	xs, knowsX := infermeta.Contents(m.Type("x"))
	ys, knowsY := infermeta.Contents(m.Type("y"))
	matched := len(xs) == 1 || len(ys) == 1 || slices.Equal(m.Shape("x"), m.Shape("y"))
	if !knowsX || !knowsY || !matched || len(xs) == 0 || len(ys) == 0 {
		return
	}
	sizes := slices.Repeat([]int{ir.UnknownInt}, max(len(xs), len(ys)))
	for i := range sizes {
		x, y := xs[i%len(xs)], ys[i%len(ys)]
		if x != ir.UnknownInt && y != ir.UnknownInt && (y != 0 || !b.step.Divides()) {
			sizes[i] = int(f(int64(x), int64(y)))
		}
	}
	m.SetInts("out", sizes)
}

// exportRow brings the operands to the dtype in which Paddle 3 computes: 2.6.2 does not promote.
func exportRow(in *op.Args, m *legacy.Export) {
	var dtype tensor.DType
	for _, name := range lowering.TensorOperands(in) {
		dtype = promote(dtype, in.DType(name))
	}
	if result := in.Op.Result(0).Type.DType; integers.Has(dtype) && tensor.Floats.Has(result) {
		dtype = result
	}
	legacy.CastInputs(m, dtype, slices.Sorted(maps.Keys(m.Inputs))...)
	if len(m.Inputs) > 1 {
		legacy.RefuseEmpty(in, m)
	}
}
