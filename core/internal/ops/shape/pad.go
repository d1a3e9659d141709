package shape

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var pad = declare.Op{
	Signature: "pad(Tensor x, int[] paddings, Scalar pad_value = 0) -> out",
	Traits:    op.Primitive,
	Legacy:    []declare.Legacy{{Type: "pad"}},
	InferMeta: func(m *op.Meta) error {
		if got, want := len(m.Ints("paddings")), 2*m.Type("x").Rank(); got != want {
			return fmt.Errorf("there are %d paddings, want %d for the shape %v", got, want, m.Shape("x"))
		}
		return inferPad(m, m.Ints("paddings"), constantMode)
	},
	Symbolic: func(o *symbolic.Op) { dimsPad(o, o.Sizes("paddings"), constantMode) },
	Kernels:  lowered(func(l *lowering.Call) error { return lowerPad(l, l.Ints("paddings"), constantMode) }),
	Gradient: gradPad,
	NHWC: func(b *ir.Builder, in *op.Args) []*ir.Value {
		var paddings ir.IntArray
		for _, axis := range nhwc.FromNCHW {
			paddings = append(paddings, in.Ints("paddings")[2*axis:][:2]...)
		}
		return prim.Rebuild(b, in, ir.Named{"x": nhwc.Of(b, in.Value("x")), "paddings": ir.AsArray(paddings)})
	},
}

var gradPad = adjoint.Of(func(r adjoint.Rule) {
	d, paddings := r.D("out"), r.Ints("paddings")
	for axis := range d.Rank() {
		if start := d.Sizes(paddings[2*axis]); paddings[2*axis] != 0 || paddings[2*axis+1] != 0 {
			d = d.Slice(axis, start, start.Add(r.In("x").Dim(axis)))
		}
	}
	r.Give("x", d)
})

var pad3d = declare.Op{
	Signature: `pad3d(Tensor x, IntArray paddings, str mode = "constant", float pad_value = 0, str data_format = "NCDHW") -> out`,
	Legacy: []declare.Legacy{
		{Type: "pad3d", Names: op.Names{"paddings": "Paddings|paddings", "pad_value": "value"}},
		{Type: "pad2d", Names: op.Names{"paddings": "Paddings|paddings"}, Import: importPad2d},
	},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 5); err != nil {
			return err
		}
		if format := m.Str("data_format"); format != "NCDHW" && format != "NDHWC" {
			return fmt.Errorf("data_format is %q, want NCDHW or NDHWC", format)
		}
		m.Known("paddings") // the op waits for them, and meanwhile takes what is known
		paddings := peek(m.Args, "paddings", 6)
		if len(paddings) != 6 {
			return fmt.Errorf("there are %d paddings, want 6", len(paddings))
		}
		return inferPad(m, byAxis(m.Layout(), paddings, 0), m.Str("mode"))
	},
	Symbolic: func(o *symbolic.Op) { dimsPad(o, byAxis(o.Layout(), o.Sizes("paddings"), dim.Of(0)), o.Str("mode")) },
	Kernels: lowered(func(l *lowering.Call) error {
		return lowerPad(l, byAxis(l.Layout(), l.Ints("paddings"), 0), l.Str("mode"))
	}),
	Gradient: gradPad3d,
}

// byAxis turns pad3d's paddings, which start at the width, into a pair for each axis.
func byAxis[T any](layout op.Layout, p []T, none T) []T {
	if layout == op.ChannelsLast {
		return []T{none, none, p[4], p[5], p[2], p[3], p[0], p[1], none, none}
	}
	return []T{none, none, none, none, p[4], p[5], p[2], p[3], p[0], p[1]}
}

// importPad2d pads an image as a volume of depth 1. Its paddings are top, bottom, left and right.
func importPad2d(m *legacy.Import) {
	format, axis := "NCDHW", []int{2}
	if m.Str("data_format") == "NHWC" {
		format, axis = "NDHWC", []int{1}
	}
	if m.Str("mode") == "edge" {
		m.Args["mode"] = "replicate"
	}
	if given := m.Input("Paddings"); given != nil {
		m.Args["paddings"] = m.B.Value("pad", m.B.Value("roll", given, []int{2}), []int{0, 2})
	} else if p := m.Ints("paddings"); len(p) == 4 {
		m.Args["paddings"] = []int{p[2], p[3], p[0], p[1], 0, 0}
	}
	m.Args["x"], m.Args["data_format"] = m.B.Value("unsqueeze", m.Input("X"), axis), format
	m.SetOutput("Out", m.B.Value("squeeze", m.B.Value("pad3d", m.Args), axis))
}

const constantMode = "constant"

// A border returns the elements that fill count places in front of an axis of x, or behind it, where all other
// axes are whole.
type border func(l *lowering.Call, x driver.Tensor, axis, count int, behind bool) strided.Window

var borders = map[string]border{
	"reflect": func(_ *lowering.Call, x driver.Tensor, axis, count int, behind bool) strided.Window {
		if behind {
			return strided.Of(x).Slice(axis, x.Shape[axis]-2, count, -1)
		}
		return strided.Of(x).Slice(axis, count, count, -1)
	},
	"replicate": func(_ *lowering.Call, x driver.Tensor, axis, count int, behind bool) strided.Window {
		if behind {
			return strided.Of(x).Slice(axis, x.Shape[axis]-1, count, 0)
		}
		return strided.Of(x).Slice(axis, 0, count, 0)
	},
	"circular": func(l *lowering.Call, x driver.Tensor, axis, count int, behind bool) strided.Window {
		if size := x.Shape[axis]; count > size {
			laps := strided.Of(x).Insert(axis, (count+size-1)/size, 0)
			x = l.Temp(x.DType, infermeta.With(x.Shape, axis, laps.Shape[axis]*size))
			strided.Copy(l, strided.Of(x.Reshaped(laps.Shape...)), laps)
		}
		if behind {
			return strided.Of(x).Narrow(axis, 0, count)
		}
		return strided.Of(x).Narrow(axis, x.Shape[axis]-count, count)
	},
}

// inferPad takes the paddings in front of and behind each axis in turn. A negative one cuts elements off.
func inferPad(m *op.Meta, paddings []int, mode string) error {
	if mode != constantMode && borders[mode] == nil {
		return fmt.Errorf("mode is %q, want constant, reflect, replicate or circular", mode)
	}
	x := m.Shape("x")
	out := infermeta.UnknownShape(len(x))
	for axis, size := range x {
		before, after := paddings[2*axis], paddings[2*axis+1]
		if size == tensor.Unknown || before == ir.UnknownInt || after == ir.UnknownInt {
			continue
		}
		widest := max(before, after)
		if widest > tensor.MaxBytes || min(before, after) < -tensor.MaxBytes { // their sum might overflow
			return fmt.Errorf("the paddings of axis %d are %d and %d, longer than any tensor", axis, before, after)
		}
		out[axis] = before + size + after
		if out[axis] < 0 || widest > 0 && (mode == "reflect" && widest >= size || mode != constantMode && size == 0) {
			return fmt.Errorf("axis %d of the shape %v is too short for %s paddings of %d and %d", axis, x, mode, before, after)
		}
	}
	m.Set("out", m.DType("x"), out)
	return nil
}

func lowerPad(l *lowering.Call, paddings []int, mode string) error {
	x, grown := l.In("x"), make([]int, len(paddings))
	for i, padding := range paddings {
		grown[i] = max(padding, 0)
	}
	if mode == constantMode {
		x = padWithValue(l, x, grown)
	} else {
		x = padFromBorders(l, x, grown, borders[mode])
	}
	kept := strided.Of(x)
	for axis, size := range l.ResultType("out").Shape {
		kept = kept.Narrow(axis, max(-paddings[2*axis], 0), size)
	}
	strided.Yield(l, "out", x, kept)
	return nil
}

func padWithValue(l *lowering.Call, x driver.Tensor, paddings []int) driver.Tensor {
	shape := slices.Clone(x.Shape)
	for i, padding := range paddings {
		shape[i/2] += padding
	}
	out := l.Temp(x.DType, shape)
	inner, value := strided.Of(out), strided.Number(l, "pad_value", x.DType)
	for axis, size := range x.Shape {
		before, after := paddings[2*axis], paddings[2*axis+1]
		strided.Copy(l, inner.Narrow(axis, 0, before), value)
		strided.Copy(l, inner.Narrow(axis, before+size, after), value)
		inner = inner.Narrow(axis, before, size)
	}
	strided.Copy(l, inner, strided.Of(x))
	return out
}

func padFromBorders(l *lowering.Call, x driver.Tensor, paddings []int, fill border) driver.Tensor {
	for axis, size := range slices.Backward(x.Shape) {
		before, after := paddings[2*axis], paddings[2*axis+1]
		if before+after == 0 {
			continue
		}
		grown := l.Temp(x.DType, infermeta.With(x.Shape, axis, before+size+after))
		strided.Copy(l, strided.Of(grown).Narrow(axis, 0, before), fill(l, x, axis, before, false))
		strided.Copy(l, strided.Of(grown).Narrow(axis, before, size), strided.Of(x))
		strided.Copy(l, strided.Of(grown).Narrow(axis, before+size, after), fill(l, x, axis, after, true))
		x = grown
	}
	return x
}

var gradPad3d = adjoint.Of(func(r adjoint.Rule) { r.GivePicked("x", ir.Named{"pad_value": 0}) })

func dimsPad(o *symbolic.Op, paddings []dim.Expr, mode string) {
	out := o.Dims("x")
	for axis, size := range out {
		before, after := paddings[2*axis], paddings[2*axis+1]
		out[axis] = o.Extent(size.Add(before).Add(after))
		switch widest := dim.Max(before, after); mode {
		case "reflect":
			o.Require(dim.Gt(dim.Max(size, dim.Of(1)), widest))
		case "replicate", "circular":
			o.Require(dim.Or(dim.Ge(size, dim.Of(1)), dim.Ge(dim.Of(0), widest)))
		}
	}
	o.Set("out", out...)
}
