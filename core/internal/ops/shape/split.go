package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// maxParts bounds the tensors that one op divides its operand into.
const maxParts = 1 << 16

var split = declare.Op{
	Signature: "split(Tensor x, IntArray sections, Scalar(int) axis = 0) -> Tensor[] out",
	Traits:    op.Primitive,
	Legacy: []declare.Legacy{{
		Type:     "split",
		Names:    op.Names{"sections": "SectionsTensorList[]|sections", "axis": "AxisTensor|axis"},
		Defaults: ir.Attrs{"sections": ir.Array{}},
		Export:   exportSplit,
		Import: func(m *legacy.Import) {
			if num := m.Int("num"); num > 0 {
				m.SetOutput("Out", m.Items(m.B.Value("split_with_num", m.Input("X"), num, m.Args["axis"]))...)
			}
		},
	}},
	InferMeta: func(m *op.Meta) error {
		sections, counted := m.PartialInts("sections")
		if !counted {
			sections = slices.Repeat([]int{ir.UnknownInt}, len(m.Declared("out").Items))
		}
		return inferSplit(m, len(sections), func(size int) ([]int, error) { return completeSections(sections, size) })
	},
	Symbolic: dimsSplit,
	Kernels:  lowered(lowerSplit),
	Gradient: gradSplit,
	Shard:    shardAround,
}

// completeSections checks sections against the size that they divide, and gives a section of -1 what the others leave.
func completeSections(sections []int, size int) ([]int, error) {
	open := slices.Index(sections, -1)
	sizes := slices.Clone(sections)
	if open >= 0 {
		sizes[open] = 0
	}
	if err := infermeta.WantSizes("sections", sizes...); err != nil {
		return nil, err
	}
	total, rest := infermeta.Sum(sizes...), tensor.Unknown
	if total >= 0 && size >= 0 {
		if rest = size - total; rest < 0 || rest > 0 && open < 0 {
			return nil, fmt.Errorf("the sections %v do not add up to %d", tensor.Shape(sections), size)
		}
	}
	if open >= 0 {
		sizes[open] = rest
	}
	return sizes, nil
}

var splitWithNum = declare.Op{
	Signature: "split_with_num(Tensor x, int num, Scalar(int) axis = 0) -> Tensor[] out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "split", WriteOnly: true, Names: op.Names{"axis": "AxisTensor|axis"}, Export: exportSplit}},
	InferMeta: func(m *op.Meta) error {
		num := m.Int("num")
		return inferSplit(m, num, func(size int) ([]int, error) {
			part, err := divide(size, num)
			return slices.Repeat([]int{part}, num), err
		})
	},
	Symbolic: dimsSplitEvenly,
	Kernels:  lowered(lowerSplit),
	Gradient: gradSplit,
	Shard:    shardAround,
}

// divide divides a dimension, which may be unknown, into equal parts.
func divide(size, parts int) (int, error) {
	switch {
	case parts <= 0 || size > 0 && size%parts != 0:
		return 0, fmt.Errorf("a dimension of %d cannot be divided into %d equal parts", size, parts)
	case size == tensor.Unknown:
		return size, nil
	}
	return size / parts, nil
}

// inferSplit sets count parts of x, whose sizes along the axis come from that of x.
func inferSplit(m *op.Meta, count int, sizesOf func(size int) ([]int, error)) error {
	x := m.Type("x")
	if count <= 0 || count > maxParts || x.Rank() == 0 {
		return fmt.Errorf("cannot split the shape %v into %d parts: want a rank, and from 1 to %d parts", x.Shape, count, maxParts)
	}
	if !m.Known("axis") {
		m.SetList("out", slices.Repeat([]ir.Type{ir.TensorOf(x.DType, infermeta.UnknownShape(x.Rank())...)}, count))
		return nil
	}
	axis, err := infermeta.Axis(m.Int("axis"), x.Rank())
	if err != nil {
		return err
	}
	sizes, err := sizesOf(x.Shape[axis])
	if err != nil {
		return err
	}
	parts := make([]ir.Type, count)
	for i, size := range sizes {
		parts[i] = ir.TensorOf(x.DType, infermeta.With(x.Shape, axis, max(size, tensor.Unknown))...)
	}
	setParts(m, x, axis, parts)
	return nil
}

func lowerSplit(l *lowering.Call) error {
	x, start := strided.Of(l.In("x")), 0
	axis := wrap(l.Int("axis"), len(x.Shape))
	for _, part := range l.Outs("out") {
		strided.Copy(l, strided.Of(part), x.Narrow(axis, start, part.Shape[axis]))
		start += part.Shape[axis]
	}
	return nil
}

// exportSplit counts the axis from the front, as Paddle 2.6.2 needs where it splits into equal parts.
func exportSplit(in *op.Args, m *legacy.Export) {
	if m.Constant(in.Value("axis")) {
		m.Attrs["axis"] = ir.Int32(wrap(in.Int("axis"), in.Type("x").Rank()))
	}
}

var gradSplit = adjoint.Of(func(r adjoint.Rule) { r.Give("x", r.Build("concat", r.Ds("out"), r.Arg("axis"))) })

var unstack = declare.Op{
	Signature: "unstack(Tensor x, int axis = 0, int num = 0) -> Tensor[] out",
	Legacy:    []declare.Legacy{{Type: "unstack", Names: op.Names{"out": "Y"}}},
	InferMeta: func(m *op.Meta) error { return inferUnstack(m, m.Type("x"), m.Int("num")) },
	Symbolic:  dimsUnstack,
	Decompose: decomposeUnstack,
	Kernels:   lowered(lowerUnstack),
	Gradient:  gradUnstack,
	Shard:     shardUnstack,
}

var unbind = declare.Op{
	Signature: "unbind(Tensor input, int axis = 0) -> Tensor[] out",
	Legacy:    []declare.Legacy{{Type: "unbind", Names: op.Names{"input": "X"}}},
	InferMeta: func(m *op.Meta) error { return inferUnstack(m, m.Type("input"), 0) },
	Symbolic:  dimsUnstack,
	Decompose: decomposeUnstack,
	Kernels:   lowered(lowerUnstack),
	Gradient:  gradUnstack,
	Shard:     shardUnstack,
}

// inferUnstack sets a part for each index of the axis. Num is their number, or 0 if the op does not say.
func inferUnstack(m *op.Meta, x ir.Type, num int) error {
	axis, err := infermeta.Axis(m.Int("axis"), x.Rank())
	if err != nil || x.Rank() == 0 {
		return cmp.Or(err, errors.New("the operand has the shape [], want a rank of 1 or more"))
	}
	count := x.Shape[axis]
	if count == tensor.Unknown {
		count = cmp.Or(num, len(m.Declared("out").Items))
	}
	if num != 0 && num != count {
		return fmt.Errorf("x has the shape %v, want %d along axis %d", x.Shape, num, axis)
	}
	if count < 0 || count > maxParts {
		return fmt.Errorf("there would be %d parts, want from 0 to %d", count, maxParts)
	}
	part := ir.TensorOf(x.DType, strided.Over(x.Shape).At(axis, 0).Shape...)
	setParts(m, x, axis, slices.Repeat([]ir.Type{part}, count))
	return nil
}

func lowerUnstack(l *lowering.Call) error {
	x := strided.Of(l.In(l.Schema.Params[0].Name))
	axis := wrap(l.Int("axis"), len(x.Shape))
	for i, part := range l.Outs("out") {
		strided.Copy(l, strided.Of(part), x.At(axis, i))
	}
	return nil
}

// setParts sets the parts' types, and their contents if x is a list of sizes.
func setParts(m *op.Meta, x ir.Type, axis int, parts []ir.Type) {
	contents, known := infermeta.Contents(x)
	if known && x.Shape[:axis].Len() == 1 {
		for i, part := range parts {
			if !part.Shape.Known() {
				break
			}
			parts[i], contents = part.WithInts(contents[:part.Shape.Len()]), contents[part.Shape.Len():]
		}
	}
	m.SetList("out", parts)
}

var decomposeUnstack = prim.One(func(in prim.Args) prim.Term {
	x, count := in.In(in.Schema.Params[0].Name), len(in.Out().Items)
	if count == 0 {
		return in.Vector(nil)
	}
	axis := wrap(in.Int("axis"), x.Rank())
	shape := prim.Concat(0, x.Dims(0, axis), x.Dims(axis+1, x.Rank()))
	parts := x.Apply("split_with_num", count, axis).Items()
	for i, part := range parts {
		parts[i] = part.Reshape(shape)
	}
	return in.Vector(parts)
})

var gradUnstack = adjoint.Of(func(r adjoint.Rule) { r.Give(r.First(), r.Build("stack", r.Ds("out"), r.Int("axis"))) })

func shardUnstack(in *op.Args, r *spmd.Rule) {
	x, axis := firstAxes(in), in.Int("axis")
	moving(in, r, x.Keeping(axis), x.Dropping(axis))
}

func dimsSplit(o *symbolic.Op) {
	x, sections := o.Dims("x"), o.Sizes("sections")
	axis := o.Axis("axis", len(x))
	rest, open := x[axis], slices.IndexFunc(sections, func(size dim.Expr) bool { return size.Is(-1) })
	for i, size := range sections {
		if i == open {
			continue
		}
		if open < 0 && !size.AtLeast(0) {
			size = dim.Expr{} // it may be the -1
		}
		sections[i], rest = o.Extent(size), rest.Sub(size)
	}
	if open >= 0 {
		sections[open] = o.Extent(rest)
	} else {
		o.Require(dim.Not(rest))
	}
	setPartDims(o, axis, sections)
}

func dimsSplitEvenly(o *symbolic.Op) {
	axis := o.Axis("axis", o.Type("x").Rank())
	setPartDims(o, axis, slices.Repeat([]dim.Expr{o.Divide(o.Dims("x")[axis], o.Int("num"))}, o.Int("num")))
}

func dimsUnstack(o *symbolic.Op) {
	x, count := o.Dims(o.First()), len(o.Inferred("out").Items)
	axis := o.Axis("axis", len(x))
	if fits := dim.Eq(x[axis], dim.Of(count)); o.Schema.Param("num") != nil && o.Int("num") != 0 {
		o.Require(fits)
	} else {
		o.Guess(fits)
	}
	setPartValues(o, axis, slices.Repeat([]symbolic.Value{symbolic.Tensor(slices.Delete(x, axis, axis+1)...)}, count))
}

func setPartDims(o *symbolic.Op, axis int, sizes []dim.Expr) {
	parts := make([]symbolic.Value, len(sizes))
	for i, size := range sizes {
		parts[i] = symbolic.Tensor(symbolic.With(o.Dims("x"), axis, size)...)
	}
	setPartValues(o, axis, parts)
}

// setPartValues is [setParts] for symbolic dimensions.
func setPartValues(o *symbolic.Op, axis int, parts []symbolic.Value) {
	contents, known := o.Operand(o.First()).Contents()
	for i := 0; known && o.Shape(o.First())[:axis].Len() == 1 && i < len(parts); i++ {
		var count int
		if count, known = dim.Product(parts[i].Dims...).Int(); known {
			parts[i], contents = parts[i].Holding(contents[:count]), contents[count:]
		}
	}
	o.SetList("out", parts)
}
