package reduce

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// An axisSet has a bit for each axis that is reduced.
type axisSet uint64

const allAxes = ^axisSet(0)

func (s axisSet) has(axis int) bool { return s>>axis&1 != 0 }

// list returns, in order, the axes of the set that a tensor of some rank has.
func (s axisSet) list(rank int) []int {
	return slices.DeleteFunc(prim.Span(0, rank), func(axis int) bool { return !s.has(axis) })
}

// newAxisSet reads a list of axes. As in Paddle, an empty one means all.
func newAxisSet(list []int, rank int) (axisSet, error) {
	if len(list) == 0 {
		return allAxes, nil
	}
	axes, err := infermeta.Axes(list, rank)
	var set axisSet
	for _, axis := range axes {
		if set.has(axis) {
			return 0, fmt.Errorf("the axes %v name axis %d twice", list, axis)
		}
		set |= 1 << axis
	}
	return set, err
}

// reduced returns what is left of a shape. If keep is set the reduced axes stay, with a size of 1.
func (s axisSet) reduced(shape tensor.Shape, keep bool) tensor.Shape {
	left := tensor.Shape{}
	for axis, size := range shape {
		if !s.has(axis) {
			left = append(left, size)
		} else if keep {
			left = append(left, 1)
		}
	}
	return left
}

// count returns the number of elements that are combined into each one of the result.
func (s axisSet) count(shape tensor.Shape) int { return (^s).reduced(shape, false).Len() }

// flag reads whichever of these attributes the op has. Paddle spells the same thing in several ways.
func flag(in *op.Args, spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(name string) bool { return in.Schema.Param(name) != nil && in.Bool(name) })
}

func keepsAxes(in *op.Args) bool { return flag(in, "keepdim", "keepdims", "keep_dim") }

func reducesAll(in *op.Args) bool {
	return in.Schema.Param("axis") == nil || flag(in, "reduce_all", "flatten", "asvector")
}

// axesOf returns the axes of x that an op reduces.
func axesOf(in *op.Args) (axisSet, error) {
	if reducesAll(in) {
		return allAxes, nil
	}
	return newAxisSet(in.Ints("axis"), len(in.Shape("x")))
}

// reducedAxes is axesOf as a list, for an op that infer-meta has checked.
func reducedAxes(in *op.Args) []int {
	set, _ := axesOf(in)
	return set.list(in.Type("x").Rank())
}

// setReduced gives the result out a dtype, and x's shape less the axes.
func setReduced(m *op.Meta, dtype tensor.DType) error {
	if !reducesAll(m.Args) && !m.Known("axis") {
		m.Set("out", dtype, infermeta.UnknownShape(reducedRank(m)))
		return nil
	}
	axes, err := axesOf(m.Args)
	m.Set("out", dtype, axes.reduced(m.Shape("x"), keepsAxes(m.Args)))
	return err
}

// reducedRank returns the result's rank where the axes are computed during the run.
func reducedRank(m *op.Meta) int {
	rank := len(m.Shape("x"))
	switch axes, counted := m.PartialInts("axis"); {
	case keepsAxes(m.Args):
		return rank
	case counted:
		return max(rank-len(axes), 0)
	default:
		return m.Declared("out").Rank()
	}
}

func inferReduced(m *op.Meta) error { return setReduced(m, m.DType("x")) }

// legacyReduction returns the form that the legacy reduce_* ops share.
func legacyReduction(legacyType string) []declare.Legacy {
	names := op.Names{"axis": "dim", "keepdim": "keep_dim", "dtype": "out_dtype"}
	defaults := ir.Attrs{"dim": ir.Array{ir.Int32(0)}}
	return []declare.Legacy{{Type: legacyType, Names: names, Defaults: defaults, Import: importReduceAll, Export: exportReduction}}
}

// importReduceAll lets reduce_all override the axes, as Paddle 2 does.
func importReduceAll(m *legacy.Import) {
	if m.Bool("reduce_all") {
		m.Args["axis"] = []int{}
	}
}

// divide parts dimensions into those that are left and those that are reduced.
func (s axisSet) divide(dims []dim.Expr, keep bool) (left, reduced []dim.Expr) {
	for axis, size := range dims {
		if !s.has(axis) {
			left = append(left, size)
			continue
		}
		if reduced = append(reduced, size); keep {
			left = append(left, dim.Of(1))
		}
	}
	return left, reduced
}

// foldsOfSizes holds the reductions that models apply to shapes.
var foldsOfSizes = map[string]func(x, y symbolic.Number) symbolic.Number{
	"pd_op.sum":  symbolic.Number.Add,
	"pd_op.prod": symbolic.Number.Mul,
	"pd_op.max":  symbolic.Linear(func(x, y dim.Expr) dim.Expr { return dim.Max(x, y) }),
	"pd_op.min":  symbolic.Linear(func(x, y dim.Expr) dim.Expr { return dim.Min(x, y) }),
	"pd_op.all":  func(x, y symbolic.Number) symbolic.Number { return symbolic.Whole(dim.And(x.Truth(), y.Truth())) },
	"pd_op.any":  func(x, y symbolic.Number) symbolic.Number { return symbolic.Whole(dim.Or(x.Truth(), y.Truth())) },
}

func dimsReduced(o *symbolic.Op) {
	axes, _ := axesOf(o.Args) // infer-meta has refused bad ones
	left, _ := axes.divide(o.Dims("x"), keepsAxes(o.Args))
	out, t := symbolic.Tensor(left...), o.Inferred("out")
	contents, _ := o.Operand("x").Contents()
	if fold := foldsOfSizes[o.Schema.Name]; fold != nil && len(contents) > 0 && t.Shape.Len() == 1 {
		total := contents[0].As(t.DType)
		for _, n := range contents[1:] {
			total = fold(total, n.As(t.DType))
		}
		out = out.Holding([]symbolic.Number{total})
	}
	o.SetValue("out", out)
	o.Work(o.Dims("x")...)
}

// dimsExtreme serves the reductions that have no answer for an empty axis.
func dimsExtreme(o *symbolic.Op) {
	dimsReduced(o)
	axes, _ := axesOf(o.Args)
	left, reduced := axes.divide(o.Dims("x"), false)
	o.Require(dim.Or(dim.Ge(dim.Product(reduced...), dim.Of(1)), dim.Not(dim.Product(left...))))
}
