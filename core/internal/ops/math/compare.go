package math

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strconv"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// An outcome is how two numbers compare. A set of outcomes is a comparison.
type outcome uint8

const (
	less outcome = 1 << iota
	same
	greater
	unordered
)

// results is a set of outcomes as a [driver.Compare] takes it.
func (o outcome) results() [3]bool { return [3]bool{o&less != 0, o&same != 0, o&greater != 0} }

// A comparison is a row in the table of ops that compare x with y.
type comparison struct {
	name    string
	accepts outcome
}

var comparisons = []comparison{
	{"equal", same},
	{"not_equal", less | greater | unordered},
	{"less_than", less},
	{"less_equal", less | same},
	{"greater_than", greater},
	{"greater_equal", greater | same},
}

func (row comparison) def() declare.Op {
	def := rowDef(row.name, "Tensor x, Tensor y", "", aligned(row.name), true)
	def.Traits |= op.Primitive
	def.InferMeta, def.Symbolic = broadcasting(toBool), symbolic.Binary(symbolic.Relative(row.condition))
	if symmetric := (row.accepts&less == 0) == (row.accepts&greater == 0); symmetric {
		def.Legacy[0].Import, def.Legacy[0].Export = row.importEquality, row.exportEquality
	}
	def.Kernels = []op.Kernel{lowering.Kernel(tensor.Reals|tensor.Bools, row.lower), op.OnHost(tensor.AllDTypes, row.run)}
	return def
}

func (row comparison) condition(x, y dim.Expr) dim.Expr {
	if row.accepts&(less|greater) == less {
		x, y = y, x
	}
	switch row.accepts {
	case same:
		return dim.Eq(x, y)
	case less, greater:
		return dim.Gt(x, y)
	case less | same, greater | same:
		return dim.Ge(x, y)
	}
	return dim.Not(dim.Eq(x, y))
}

func (row comparison) lower(l *lowering.Call) error {
	dtype := lowering.NumberType(promoted(l.Args))
	if dtype == tensor.Complex128 {
		return errors.ErrUnsupported
	}
	l.Compare(l.Out("out"), row.accepts.results(), l.InAs("x", dtype), l.InAs("y", dtype))
	return nil
}

func (row comparison) run(c *op.Call) error {
	// Complex numbers are ordered by their real parts first.
	return map2(c, func(x, y complex128) bool {
		if real(x) == real(y) {
			return order(imag(x), imag(y))&row.accepts != 0
		}
		return order(real(x), real(y))&row.accepts != 0
	})
}

// importEquality follows Paddle 2, which takes floats less than 1e-8 apart to be equal.
func (row comparison) importEquality(m *legacy.Import) {
	alignOperands(m)
	if x := m.Input("X"); x != nil && tensor.Floats.Has(x.Type.DType) && !tensor.Halves.Has(x.Type.DType) {
		b := m.B
		near := b.Value("less_than", b.Value("abs", b.Value("subtract", m.Args)), b.Value("full", []int{}, 1e-8, x.Type.DType))
		m.SetOutput("Out", row.fromEqual(b, b.Value("logical_or", b.Value("equal", m.Args), near)))
	}
}

// exportEquality compares floats by their order, which Paddle 2 does exactly.
func (row comparison) exportEquality(in *op.Args, m *legacy.Export) {
	if b, x, y := m.B, in.Value("x"), in.Value("y"); tensor.Floats.Has(x.Type.DType) {
		m.Replace(row.fromEqual(b, b.Value("logical_and", b.Value("less_equal", x, y), b.Value("greater_equal", x, y))))
	}
}

func (row comparison) fromEqual(b *ir.Builder, equal *ir.Value) *ir.Value {
	if row.accepts == same {
		return equal
	}
	return b.Value("logical_not", equal)
}

func order(x, y float64) outcome {
	switch {
	case x < y:
		return less
	case x == y:
		return same
	case x > y:
		return greater
	default:
		return unordered
	}
}

var equalAll = declare.Op{
	Signature: "equal_all(Tensor x, Tensor y) -> out",
	Legacy:    was("equal_all"),
	Takes:     promotedXY,
	InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Bool, nil)
		return nil
	},
	Symbolic: symbolic.Inferred,
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		if slices.Equal(c.Shape("x"), c.Shape("y")) {
			c.Set("out", c.Eval("all", c.Eval("equal", c.Tensor("x"), c.Tensor("y"))))
		}
		return nil
	})},
}

const closenessParams = "(Tensor x, Tensor y, Scalar(double) rtol = 1e-5, Scalar(double) atol = 1e-8, bool equal_nan = false) -> out"

var tolerances = declare.Takes{"rtol": declare.Float64, "atol": declare.Float64}

var closeness = []declare.Op{
	{
		Signature: "isclose" + closenessParams,
		Legacy:    closenessLegacy("isclose"),
		Takes:     tolerances,
		InferMeta: broadcasting(toBool),
		Symbolic:  symbolic.Elementwise(nil),
		Kernels:   []op.Kernel{op.OnHost(tensor.AllDTypes, runIsClose)},
	},
	{
		Signature: "allclose" + closenessParams,
		Legacy:    closenessLegacy("allclose"),
		Takes:     tolerances,
		InferMeta: func(m *op.Meta) error {
			m.Set("out", tensor.Bool, nil)
			return infermeta.WantShape(m, "y", m.Shape("x")...)
		},
		Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
			near := c.Eval("isclose", c.Tensor("x"), c.Tensor("y"), c.Scalar("rtol"), c.Scalar("atol"), c.Bool("equal_nan"))
			c.Set("out", c.Eval("all", near))
			return nil
		})},
	},
}

func runIsClose(c *op.Call) error {
	rtol, atol, equalNaN := c.Float("rtol"), c.Float("atol"), c.Bool("equal_nan")
	if promoted(c.Args) == tensor.Float32 {
		return map2(c, func(x, y float32) bool {
			bothNaN := equalNaN && math.IsNaN(float64(x)) && math.IsNaN(float64(y))
			return math.Abs(float64(x)-float64(y)) <= atol+rtol*math.Abs(float64(y)) || x == y || bothNaN
		})
	}
	return map2(c, func(x, y complex128) bool {
		if cmplx.IsNaN(x) || cmplx.IsNaN(y) {
			return equalNaN && cmplx.IsNaN(x) && cmplx.IsNaN(y)
		}
		// Unlike NumPy, Paddle finds every number close to an infinite y.
		return x == y || cmplx.Abs(x-y) <= atol+rtol*cmplx.Abs(y)
	})
}

// closenessLegacy returns a form whose tolerances are text.
func closenessLegacy(legacyType string) []declare.Legacy {
	return []declare.Legacy{{
		Type:   legacyType,
		Names:  op.Names{"x": "Input", "y": "Other", "rtol": "Rtol", "atol": "Atol"},
		Export: exportCloseness,
		Import: func(m *legacy.Import) {
			for _, name := range []string{"rtol", "atol"} {
				if _, isTensor := m.Args[name].(*ir.Value); isTensor || m.Str(name) == "" {
					continue
				}
				tolerance, err := strconv.ParseFloat(m.Str(name), 64)
				if err != nil {
					m.B.Fail(fmt.Errorf("%s is %q, want a number", name, m.Str(name)))
				}
				m.Args[name] = tolerance
			}
		},
	}}
}

// exportCloseness gives the tolerances as tensors, where the legacy attributes are text.
func exportCloseness(_ *op.Args, m *legacy.Export) {
	legacy.CastInputs(m, tensor.Float64, "Rtol", "Atol")
}
