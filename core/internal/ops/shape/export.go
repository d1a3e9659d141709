package shape

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// exportOpenEnds returns the hook of an op with steps. To Paddle 2.6.2 the end -1 of a backward step is not the
// last element, but the place before the first.
func exportOpenEnds(stepsName string) func(*op.Args, *legacy.Export) {
	return func(in *op.Args, m *legacy.Export) {
		may := func(name string, i int, holds func(int) bool) bool {
			return !m.Constant(in.Value(name)) || holds(in.Ints(name)[i])
		}
		for i := range in.Ints("axes") {
			if may(stepsName, i, func(step int) bool { return step < 0 }) && may("ends", i, func(end int) bool { return end == -1 }) {
				m.Refuse("it may step backward to the end -1, which means something else there")
			}
		}
	}
}

func exportSetValue(in *op.Args, m *legacy.Export) {
	exportOpenEnds("steps")(in, m)
	m.Attrs["dtype"] = ir.DataType(in.DType("x"))
}

// exportExpandAs avoids expand_as_v2, which takes its sizes from an attribute even if it has Y.
func exportExpandAs(in *op.Args, m *legacy.Export) {
	if in.Has("y") {
		m.Replace(m.B.Value("expand", in.Value("x"), m.B.Value("shape", in.Value("y"))))
	}
}

// exportFarEnds writes -1 for the end of a backward step that lies before the first element:
// given any other, the strided_slice of Paddle 2.6.2 stops one element short.
func exportFarEnds(in *op.Args, m *legacy.Export) {
	if !m.Constant(in.Value("ends")) {
		return
	}
	x, ends, fixedSteps := in.Shape("x"), in.Ints("ends"), m.Constant(in.Value("strides"))
	for i, axis := range in.Ints("axes") {
		switch size := x[wrap(axis, len(x))]; {
		case ends[i] >= -1, ends[i] >= -size, fixedSteps && in.Ints("strides")[i] > 0:
		case fixedSteps && (size != tensor.Unknown || ends[i] <= -math.MaxInt32):
			ends[i] = -1
			m.Attrs["ends"] = ir.IntArray(ends)
		default:
			m.Refuse("it may step backward past the first element, which it would leave out there")
		}
	}
}

// refuseFarStarts knows that Paddle 2.6.2 moves a start that lies before the first element onto it.
func refuseFarStarts(in *op.Args, m *legacy.Export) {
	if !m.Constant(in.Value("starts")) || !m.Constant(in.Value("strides")) {
		return
	}
	x, starts, steps := in.Shape("x"), in.Ints("starts"), in.Ints("strides")
	for i, axis := range in.Ints("axes") {
		if size := x[wrap(axis, len(x))]; steps[i] < 0 && size != tensor.Unknown && starts[i] < -size {
			m.Refuse("it steps backward from before the first element, which it would take there")
		}
	}
}

func exportStridedSlice(in *op.Args, m *legacy.Export) {
	refuseFarStarts(in, m)
	exportOpenEnds("strides")(in, m)
	exportFarEnds(in, m)
	m.Attrs["infer_flags"] = inferFlags(in, m, "starts", "ends", "strides")
}

// exportSlice moves an end that lies before its start, which Paddle 2.6.2 refuses.
func exportSlice(in *op.Args, m *legacy.Export) {
	isConstant := m.Constant(in.Value("starts")) && m.Constant(in.Value("ends"))
	if !isConstant || len(in.Ints("infer_flags")) != len(in.Ints("axes")) {
		m.Attrs["infer_flags"] = inferFlags(in, m, "starts", "ends")
	}
	if !isConstant {
		return
	}
	ends := in.Ints("ends")
	for i, start := range in.Ints("starts") {
		if (start < 0) == (ends[i] < 0) {
			ends[i] = max(ends[i], start)
		}
	}
	m.Attrs["ends"] = ir.IntArray(ends)
}

// inferFlags has 1 for each axis if the bounds are attributes, and otherwise -1.
func inferFlags(in *op.Args, m *legacy.Export, bounds ...string) ir.IntArray {
	flag := 1
	if slices.ContainsFunc(bounds, func(name string) bool { return !m.Constant(in.Value(name)) }) {
		flag = -1
	}
	return slices.Repeat(ir.IntArray{flag}, len(in.Ints("axes")))
}

// exportSplit counts the axis from the front, as Paddle 2.6.2 needs where it splits into equal parts.
func exportSplit(in *op.Args, m *legacy.Export) {
	if m.Constant(in.Value("axis")) {
		m.Attrs["axis"] = ir.Int32(wrap(in.Int("axis"), in.Type("x").Rank()))
	}
}
