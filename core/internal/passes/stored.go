package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/internal/weights/levels"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// StoreWeights returns the pass that stores large float32 weights in float16, bfloat16 or int8, with ops that
// widen them again. In int8 it takes only the weights of layers, which get a scale for each output channel.
func StoreWeights(dtype tensor.DType) rewrite.Pass {
	return rewrite.Pass{Name: "store-weights", Run: func(c *rewrite.Context) error {
		readers := map[string][]*ir.Op{}
		var names []string
		for o := range c.Program.Body.Walk() {
			if name, ok := o.ParameterName(); ok {
				readers[name], names = append(readers[name], o), append(names, name)
			}
		}
		for _, name := range names {
			if len(readers[name]) == 1 && len(readers[name][0].Results()) == 1 {
				if err := narrowWeight(c, readers[name][0], name, dtype); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

func narrowWeight(c *rewrite.Context, parameter *ir.Op, name string, dtype tensor.DType) error {
	w, v := c.Program.Params[name], parameter.Result(0)
	uses := slices.Clone(v.Uses())
	if !weights.Releasable(w) || w.DType() != tensor.Float32 || len(uses) == 0 || slices.ContainsFunc(uses, func(use ir.Use) bool { return !c.Pure(use.Op) }) {
		return nil
	}
	stored, scale := narrowed(w, dtype, channelAxis(c.Registry, uses[0]))
	if stored == nil {
		return nil
	}
	c.Program.Params[name], v.Type = stored, ir.ConstOf(stored)
	// Paddle wants every parameter before the other ops.
	first := parameter.Next()
	for _, ok := first.ParameterName(); ok; _, ok = first.ParameterName() {
		first = first.Next()
	}
	b := ir.NewBuilder(c.Registry, parameter.Block()).Before(first)
	wide := b.Value("cast", v, tensor.Float32)
	if scale != nil {
		wide = b.Value("multiply", wide, c.Constant(scale))
	}
	if b.Err() != nil {
		return b.Err()
	}
	for _, use := range uses {
		use.Op.SetOperand(use.Index, wide)
	}
	return nil
}

// narrowed returns nil for weights that the type would ruin. In int8 they need the axis of their channels.
func narrowed(w *tensor.Tensor, dtype tensor.DType, axis int) (stored, scale *tensor.Tensor) {
	if dtype != tensor.Int8 {
		if stored = w.As(dtype); !survives(w, stored) {
			return nil, nil
		}
		return stored, nil
	}
	if axis < 0 {
		return nil, nil
	}
	rounded := levels.Matrix{Tensor: w, Axis: axis}.Nearest()
	if !(rounded.Error <= toleratedError) {
		return nil, nil
	}
	shape := slices.Repeat([]int{1}, len(w.Shape()))
	shape[axis] = len(rounded.Scales)
	return rounded.Levels, tensor.Must(tensor.Vector(rounded.Scales...).Reshape(shape...))
}

// survives reports whether weights are finite, and lose no more by overflow and underflow than they may in int8.
func survives(w, stored *tensor.Tensor) bool {
	var change, size float64
	kept := tensor.Values[float32](stored)
	for i, exact := range tensor.Values[float32](w) {
		lost := float64(exact - kept[i])
		change, size = change+lost*lost, size+float64(exact)*float64(exact)
	}
	return change <= toleratedError*toleratedError*size
}
