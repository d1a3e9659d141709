package passes

import (
	"math"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/weights/levels"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Quantize returns the pass that gives matmuls and dense convolutions int8 weights, and lets them round their inputs.
// It follows [Optimize]. Speedup is that of the processor's inner loop in int8.
func Quantize(speedup float64) rewrite.Pass {
	return rewrite.Greedy("quantize", rewrite.Rule{Name: "int8", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		l := layerOf(r, in)
		if l == nil || l.args["precision"] == ir.String(fused.Int8) || l.weights.Depth() > driver.MaxInt8Depth || speedup == 0 {
			return nil
		}
		return l.quantize(r, in, speedup)
	}})
}

// A layer is a float32 matmul or dense convolution with constant weights.
type layer struct {
	*epilogue
	weights levels.Matrix
}

func layerOf(r *rewrite.Rewriter, in *op.Args) *layer {
	e := epilogueOf(r, in)
	if e == nil || e.dtype != tensor.Float32 || e.name == fused.ConvTransposeOp || e.name == fused.ConvOp && in.Int("groups") != 1 {
		return nil
	}
	w, axis := in.Type(e.weightsOperand()).Const, channelAxis(r.Registry, ir.Use{Op: in.Op, Index: 1})
	if w == nil || w.Len() == 0 || axis < 0 {
		return nil
	}
	return &layer{e, levels.Matrix{Tensor: w, Axis: axis}}
}

// toleratedError is the most [levels.Rounded.Error] of a layer in int8. Normally distributed weights have about 0.012.
const toleratedError = 0.03

func (l *layer) quantize(r *rewrite.Rewriter, in *op.Args, speedup float64) []*ir.Value {
	var rounded *levels.Rounded
	if x, limit := fakeQuantized(r, in.Value("x")); x != nil {
		// The model was trained with these levels, so they are right whatever they cost.
		if rounded = l.weights.OwnLevels(); rounded != nil {
			l.args["x"], l.args["x_limit"] = x, limit
		}
	}
	if rounded == nil {
		if !l.gainsBy(in, speedup) {
			r.Note("it is about as fast in float32")
			return nil
		}
		if rounded = l.weights.Bounded(); !(rounded.Error <= toleratedError) {
			r.Note("its weights would change by %.1f%% in int8", 100*rounded.Error)
			return nil
		}
	}
	if !l.scaleSums(r, rounded.Scales) {
		return nil
	}
	l.args[l.weightsOperand()], l.args["precision"] = r.Constant(rounded.Levels), fused.Int8
	return by(r.Value(l.name, l.args))
}

// gainsBy reports whether int8 is enough faster to be worth its error.
func (l *layer) gainsBy(in *op.Args, speedup float64) bool {
	const (
		// These count float32 multiply-adds that take as long as quantizing a value, starting on a row and on a run of
		// adjacent values, and scaling a sum back.
		valueCost, rowCost, runCost, sumCost = 4, 200, 120, 4
		// Winograd's algorithm is this many times as fast as the plain sum, unless its weights overflow the cache.
		winogradSpeedup, cachedWeights = 2.8, 1 << 19
		worthwhile                     = 1.25
	)
	depth, columns, runs := float64(l.weights.Depth()), float64(l.channels), 1.0
	inFloat := depth * columns
	if l.name == fused.ConvOp {
		x, filter := in.Shape("x"), in.Shape("filter")
		if x[1] == 1 && x[2] == 1 && inFloat < cachedWeights { // as in squeeze-and-excite: a tiny share of the work
			return false
		}
		runs = float64(filter[2])
		if filter[2] == 3 && filter[3] == 3 && allEqual(in.Ints("strides"), 1) && allEqual(in.Ints("dilations"), 1) && inFloat < cachedWeights {
			inFloat /= winogradSpeedup
		}
	}
	return inFloat > worthwhile*(depth*columns/speedup+valueCost*depth+rowCost+runCost*runs+sumCost*columns)
}

// fakeQuantized returns what v is a rounding of to 8 bits by a fixed limit, as PaddleSlim leaves in a model, and that limit.
func fakeQuantized(r *rewrite.Rewriter, v *ir.Value) (x *ir.Value, limit float64) {
	const top = math.MaxInt8
	if transpose := r.Producer(v, "transpose"); transpose != nil { // as the layout pass leaves before a first layer
		if x, limit = fakeQuantized(r, transpose.Value("x")); x != nil {
			x = r.Value("transpose", x, transpose.Ints("perm"))
		}
		return x, limit
	}
	if q := r.Producer(v, "fake_quantize_dequantize_moving_average_abs_max"); q != nil && q.Bool("is_test") && q.Int("bit_length") == 8 {
		x, limit = q.Value("x"), limitOf(q.Type("in_scale"))
	} else if d := r.Producer(v, "fake_dequantize_max_abs"); d != nil && d.Float("max_range") == top {
		q := r.Producer(d.Value("x"), "quantize_linear")
		if q != nil && q.Bool("is_test") && !q.Bool("only_observer") && q.Int("qmax") == top && limitOf(q.Type("scale")) == limitOf(d.Type("scale")) {
			x, limit = q.Value("x"), limitOf(q.Type("scale"))
		}
	}
	if v.Index() != 0 || !fused.ValidLimit(limit) {
		return nil, 0
	}
	return x, limit
}

// limitOf returns the one number of a constant, or else 0.
func limitOf(scale ir.Type) float64 {
	if scale.Const == nil || scale.Const.Len() != 1 {
		return 0
	}
	return tensor.Values[float64](scale.Const)[0]
}
