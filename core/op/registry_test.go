package op_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

func passThrough(m *op.Meta) error {
	m.SetLike("out", "x")
	return nil
}

func TestSignature(t *testing.T) {
	registry, err := op.NewRegistry(op.Def{
		Signature: `f(Tensor x, Tensor[]? ys, Scalar(int) axis = -1, const IntArray shape = {1, 2}, float[] w = {0.5},
			str mode = "a", DataType dtype = int64) -> out, intermediate Tensor[] rest`,
		InPlace:   op.Names{"out": "x"},
		InferMeta: passThrough,
	})
	require.NoError(t, err)
	schema := registry.Lookup("pd_op.f_")
	require.Same(t, schema, registry.Lookup("f"))
	require.Equal(t, []op.Result{{Name: "out"}, {Name: "rest", Role: op.TensorList, Intermediate: true}}, schema.Results)
	require.True(t, schema.Param("ys").Optional)
	for name, want := range map[string]ir.Attr{
		"axis": ir.Int64(-1), "shape": ir.IntArray{1, 2}, "w": ir.Array{ir.Float32(0.5)}, "mode": ir.String("a"), "dtype": ir.DataType(tensor.Int64),
	} {
		require.Equal(t, want, schema.Param(name).Default)
	}
	require.Equal(t, 2, schema.Param("axis").Operand)
	require.Equal(t, -1, schema.Param("shape").Operand)
}

func TestBadDeclarations(t *testing.T) {
	for want, def := range map[string]op.Def{
		"want name(parameters)":   {Signature: "f", InferMeta: passThrough},
		"unknown type Matrix":     {Signature: "f(Matrix x) -> out", InferMeta: passThrough},
		"cannot read the default": {Signature: "f(int k = many) -> out", InferMeta: passThrough},
		"no InferMeta":            {Signature: "f(Tensor x) -> out"},
		"InPlace maps out to y":   {Signature: "f(Tensor x) -> out", InferMeta: passThrough, InPlace: op.Names{"out": "y"}},
		"registered already":      {Signature: "relu(Tensor x) -> out", InferMeta: passThrough},
	} {
		_, err := core.Registry().With(def)
		require.ErrorContains(t, err, want)
	}
}

func TestInferMetaByName(t *testing.T) {
	x := ir.TensorOf(tensor.Float32, -1, 1, 5)
	types, err := core.Registry().InferMeta("squeeze", x, []int{1})
	require.NoError(t, err)
	require.Equal(t, "tensor<-1x5xf32>", types[0].String())

	_, err = core.Registry().InferMeta("squeeze", x, ir.Named{"axes": 1})
	require.ErrorContains(t, err, "no operand or attribute axes")
	_, err = core.Registry().InferMeta("add", x)
	require.ErrorContains(t, err, "the operand y is missing")
	_, err = core.Registry().InferMeta("nothing", x)
	require.ErrorIs(t, err, ir.ErrUnknownOp)
}

// Kernels and rules count on this to negate and add such numbers.
func TestAnIntHas32BitsWhateverAFileHolds(t *testing.T) {
	power := ir.NewOp("pd_op.matrix_power", nil, ir.Attrs{"n": ir.Int64(math.MinInt64)})
	require.Equal(t, math.MinInt32, core.Registry().Args(power).Int("n"))
}

func TestAMissListsTheKernels(t *testing.T) {
	run := func(*op.Call) error { return nil }
	registry, err := op.NewRegistry(op.Def{
		Signature: `f(Tensor x, str data_format = "NCHW") -> out`,
		InferMeta: passThrough,
		Kernels:   []op.Kernel{op.OnHost(tensor.Only(tensor.Float32), run).For(op.ChannelsLast), op.OnHost(tensor.Bools, run)},
	})
	require.NoError(t, err)
	choose := func(backend op.Backend, format string) error {
		o, err := registry.Detached("f", ir.TensorOf(tensor.Float32, 1), format)
		require.NoError(t, err)
		_, err = registry.Args(o).Kernels(backend, nil)
		return err
	}
	require.NoError(t, choose(op.AnyBackend, "NHWC"))
	require.ErrorIs(t, choose(op.Device, "NHWC"), op.ErrNoKernel)
	require.EqualError(t, choose(op.Host, "NCHW"),
		"no kernel for (host, channels first: float32); registered: (host, channels last: float32), (host, any layout: bool)")
}
