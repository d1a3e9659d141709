package core_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

func waves(dtype tensor.DType, shape ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(shape).Len())
	for i := range values {
		values[i] = float32(math.Sin(float64(i)))
	}
	return tensor.Must(tensor.New(values, shape...)).As(dtype)
}

// layer returns a model that fetches a function of a weight and of the input x, which has the weight's dtype and rank.
func layer(t *testing.T, weight *tensor.Tensor, function func(b *ir.Builder, x, w *ir.Value) *ir.Value) *core.Model {
	model, err := core.NewModel()
	require.NoError(t, err)
	b := model.Builder()
	x := b.Value("data", "x", slices.Repeat([]int{tensor.Unknown}, len(weight.Shape())), weight.DType())
	b.Op("fetch", function(b, x, model.AddParameter("w", weight)), "y", 0)
	require.NoError(t, b.Err())
	return model
}

func matmul(b *ir.Builder, x, w *ir.Value) *ir.Value { return b.Value("matmul", x, w) }

func weakOriginal(model *core.Model) weak.Pointer[byte] {
	return weak.Make(&model.Params["w"].Bytes()[0])
}

func TestSessionsShareOnePackedCopyAndKeepNoOriginal(t *testing.T) {
	const width = 1024
	for name, c := range map[string]struct {
		dtype    tensor.DType
		function func(b *ir.Builder, x, w *ir.Value) *ir.Value
	}{
		"float32":    {tensor.Float32, matmul},
		"float16":    {tensor.Float16, matmul},
		"bfloat16":   {tensor.BFloat16, matmul},
		"read twice": {tensor.Float32, func(b *ir.Builder, x, w *ir.Value) *ir.Value { return matmul(b, matmul(b, x, w), w) }},
		"folded":     {tensor.Float32, func(b *ir.Builder, x, w *ir.Value) *ir.Value { return matmul(b, x, b.Value("tanh", w)) }},
		"scaled":     {tensor.Float32, func(b *ir.Builder, x, w *ir.Value) *ir.Value { return b.Value("scale", matmul(b, x, w), 3) }},
		"not packed": {tensor.Float32, func(b *ir.Builder, x, w *ir.Value) *ir.Value { return b.Value("add", x, b.Value("tanh", w)) }},
	} {
		t.Run(name, func(t *testing.T) {
			inputs := feeds{"x": waves(c.dtype, 1, width)}
			freedByClosing := func() int {
				model := layer(t, waves(c.dtype, width, width), c.function)
				original := weakOriginal(model)
				sessions := []*core.Session{open(t, model, core.Options{}), open(t, model.Clone(), core.Options{Threads: 1})}
				require.Equal(t, first(t, sessions[0], inputs), first(t, sessions[1], inputs))
				held := liveHeap()
				require.Nil(t, original.Value())
				require.NoError(t, errors.Join(sessions[0].Close(), sessions[1].Close()))
				return held - liveHeap()
			}
			// An idle arena of an earlier test may expire meanwhile, which only adds.
			packedSize := c.dtype.Size() * width * width
			require.InDelta(t, packedSize, min(freedByClosing(), freedByClosing(), freedByClosing()), float64(packedSize/2))
		})
	}
}

func TestANewSizeRepacksAfterTheModelIsGone(t *testing.T) {
	const channels = 32
	build := func() *core.Model {
		return layer(t, waves(tensor.Float32, channels, channels, 3, 3), func(b *ir.Builder, x, w *ir.Value) *ir.Value {
			return b.Value("scale", b.Value("conv2d", x, w), 0.37)
		})
	}
	model := build()
	original, session := weakOriginal(model), open(t, model, core.Options{})
	first(t, session, feeds{"x": waves(tensor.Float32, 1, channels, 3, 3)})
	runtime.GC()
	require.Nil(t, original.Value())
	winograd := feeds{"x": waves(tensor.Float32, 1, channels, 34, 34)}
	require.Equal(t, first(t, open(t, build(), core.Options{}), winograd), first(t, session, winograd))
}

func TestALaterPlanReadsAPackedWeightAsItWas(t *testing.T) {
	// The size of its result is unknown, so it runs between two plans.
	collect := op.Def{Signature: "collect(Tensor x) -> out", Traits: op.SideEffect, InferMeta: func(m *op.Meta) error {
		m.Set("out", tensor.Float32, tensor.Shape{tensor.Unknown})
		return nil
	}, Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		runtime.GC()
		c.Set("out", tensor.Vector[float32](0))
		return nil
	})}}
	for _, c := range []struct{ corner, scale float64 }{{1, 1}, {1, 0.37}, {math.SmallestNonzeroFloat32, 1}} {
		build := func() *tensor.Tensor {
			weight := waves(tensor.Float32, 40, 40)
			tensor.Values[float32](weight)[0] = float32(c.corner)
			return weight
		}
		model, err := core.NewModel(collect)
		require.NoError(t, err)
		b, w := model.Builder(), model.AddParameter("w", build())
		b.Op("collect", b.Value("scale", matmul(b, b.Value("data", "x", []int{1, 40}, tensor.Float32), w), c.scale))
		b.Op("fetch", w, "w", 0)
		require.NoError(t, b.Err())
		require.Equal(t, tensor.Values[float32](build()), first(t, open(t, model, core.Options{}), feeds{"x": waves(tensor.Float32, 1, 40)}))
	}
}

func TestEditsBetweenSessionsReachTheNextOne(t *testing.T) {
	const width = 64
	model, inputs := layer(t, waves(tensor.Float32, width, width), matmul), feeds{"x": waves(tensor.Float32, 1, width)}
	var earlier []*core.Session // which keep their packed forms in the store
	for _, edit := range []func(){
		func() {},
		func() { tensor.Values[float32](model.Params["w"])[width+1] = 100 },
		func() { model.Params["w"] = waves(tensor.Float32, width, width) },
		func() { model.Params["w"] = waves(tensor.Float32, width, width+3) },
	} {
		edit()
		session := open(t, model, core.Options{})
		want := first(t, open(t, layer(t, model.Params["w"].Clone(), matmul), core.Options{}), inputs)
		require.Equal(t, want, first(t, session, inputs))
		earlier = append(earlier, session)
	}
	runtime.KeepAlive(earlier)
}

func TestSessionsOfAModelStartAtOnce(t *testing.T) {
	model := sample(t)
	results := make([][]*tensor.Tensor, 4)
	var group errgroup.Group
	for i := range results {
		group.Go(func() error {
			session, err := core.NewSession(model, core.Options{})
			if err == nil {
				results[i], err = session.Run(t.Context(), line(64))
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	want := first(t, open(t, sample(t), core.Options{}), line(64))
	for _, outputs := range results {
		require.Equal(t, want, tensor.Values[float32](outputs[0]))
	}
}
