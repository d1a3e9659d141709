package core_test

import (
	"context"
	"io/fs"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

type feeds = map[string]*tensor.Tensor

func parse(t *testing.T, text string, custom ...op.Def) *core.Model {
	t.Helper()
	model, err := core.LoadFS(fstest.MapFS{"model.pir": {Data: []byte(text)}}, "model.pir", custom...)
	require.NoError(t, err)
	return model
}

func open(t *testing.T, model *core.Model, options core.Options) *core.Session {
	t.Helper()
	session, err := core.NewSession(model, options)
	require.NoError(t, err)
	return session
}

func first(t *testing.T, session *core.Session, inputs feeds) []float32 {
	t.Helper()
	outputs, err := session.Run(t.Context(), inputs)
	require.NoError(t, err)
	return tensor.Values[float32](outputs[0])
}

// affine computes relu(x·w) for x of two columns.
func affine(t *testing.T) *core.Model {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1,2],dtype:float32}
		%w = "builtin.parameter"() {parameter_name:"w"} : () -> tensor<2x1xf32>
		%sum = "matmul"(%x, %w)
		%y = "relu"(%sum)
		%out = "fetch"(%y) {name:"y",col:0}`)
	model.Params["w"] = matrix(1, 1, 10)
	return model
}

func matrix(columns int, values ...float32) *tensor.Tensor {
	return tensor.Must(tensor.New(values, len(values)/columns, columns))
}

func sample(t *testing.T) *core.Model {
	model, err := core.Load("../examples/sample/reader")
	require.NoError(t, err)
	return model
}

func line(width int) feeds {
	x := tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 32, width))
	for i, values := 0, tensor.Values[float32](x); i < len(values); i++ {
		values[i] = float32(math.Sin(float64(i * width)))
	}
	return feeds{"x": x}
}

func TestDeclaredSizesAreNotEnforced(t *testing.T) {
	require.Equal(t, []float32{21, 0}, first(t, open(t, affine(t), core.Options{}), feeds{"x": matrix(2, 1, 2, 3, -4)}))
}

func TestBadInputs(t *testing.T) {
	session := open(t, affine(t), core.Options{})
	for want, inputs := range map[string]feeds{
		`missing feed x: float32[1, 2] (given: ["X"])`:            {"X": matrix(2, 1, 2)},
		"the feed x is int64, want float32":                       {"x": matrix(2, 1, 2).As(tensor.Int64)},
		"the feed x has the shape [2], want rank 2":               {"x": tensor.Vector[float32](1, 2)},
		"the model cannot take x of shape [1, 3]: pd_op.matmul (": {"x": matrix(3, 1, 2, 3)},
	} {
		_, err := session.Run(t.Context(), inputs)
		require.ErrorIs(t, err, core.ErrInput)
		require.ErrorContains(t, err, want)
	}
}

func TestUnknownOpsAreNamedAtOnce(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[2],dtype:float32}
		%a = "custom_op.first"(%x) : (tensor<2xf32>) -> tensor<2xf32>
		%b = "custom_op.second"(%a) : (tensor<2xf32>) -> tensor<2xf32>
		%out = "fetch"(%b) {name:"y",col:0}`)
	_, err := core.NewSession(model, core.Options{})
	require.ErrorIs(t, err, core.ErrUnsupported)
	require.ErrorContains(t, err, "custom_op.first (unknown op), custom_op.second (unknown op)")
}

func TestMissingWeights(t *testing.T) {
	model := affine(t)
	delete(model.Params, "w")
	_, err := core.NewSession(model, core.Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "model.pir has no weights")
}

func TestOutputsAreTheCallersOwn(t *testing.T) {
	session := open(t, parse(t, `
		%x = "data"() {name:"x",shape:[1],dtype:float32}
		%one = "full"() {shape:[1],value:1}
		%y = "exp"(%x)
		%a = "fetch"(%x) {name:"a",col:0}
		%b = "fetch"(%one) {name:"b",col:1}
		%c = "fetch"(%y) {name:"c",col:2}
		%d = "fetch"(%y) {name:"d",col:3}`), core.Options{})
	inputs := feeds{"x": tensor.Vector[float32](0)}
	for range 2 {
		outputs, err := session.Run(t.Context(), inputs)
		require.NoError(t, err)
		for i, want := range []float32{0, 1, 1, 1} {
			require.Equal(t, []float32{want}, tensor.Values[float32](outputs[i]))
			tensor.Values[float32](outputs[i])[0] = 99
		}
	}
}

func TestMutableParameters(t *testing.T) {
	session := open(t, affine(t), core.Options{Mutable: []string{"w"}})
	inputs := feeds{"x": matrix(2, 1, 2)}
	require.Equal(t, []float32{21}, first(t, session, inputs))
	require.NoError(t, session.SetParameters(feeds{"w": matrix(1, 3, 4)}))
	require.Equal(t, []float32{11}, first(t, session, inputs))

	require.ErrorContains(t, session.SetParameters(feeds{"w": matrix(1, 3)}), "cannot become float32[1, 1]")
	require.ErrorContains(t, session.SetParameters(feeds{"v": matrix(1, 3)}), "not among Options.Mutable")
	_, err := core.NewSession(affine(t), core.Options{Mutable: []string{"v"}})
	require.ErrorContains(t, err, "no such parameter")
}

func TestEveryParameterCanBeMutable(t *testing.T) {
	model := sample(t)
	var names []string
	for name := range model.Params {
		names = append(names, name)
	}
	want := first(t, open(t, model, core.Options{}), line(64))
	require.InDeltaSlice(t, want, first(t, open(t, model, core.Options{Mutable: names}), line(64)), 1e-3)
}

func TestADeadOpNeedsNoKernel(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1,1],dtype:float32}
		%unread = "cholesky_solve"(%x, %x)
		%out = "fetch"(%x) {name:"y",col:0}`)
	require.Empty(t, model.Registry.Lookup("cholesky_solve").Kernels)
	require.Equal(t, []float32{2}, first(t, open(t, model, core.Options{Unoptimized: true}), feeds{"x": matrix(1, 2)}))
}

func TestCheckNumericsNamesTheFirstOp(t *testing.T) {
	session := open(t, parse(t, `
		%x = "data"() {name:"x",shape:[2],dtype:float32}
		%root = "sqrt"(%x)
		%y = "exp"(%root)
		%out = "fetch"(%y) {name:"y",col:0}`), core.Options{CheckNumerics: true})
	_, err := session.Run(t.Context(), feeds{"x": tensor.Vector[float32](1, -1)})
	require.ErrorIs(t, err, core.ErrNotFinite)
	require.ErrorContains(t, err, "pd_op.sqrt")
	require.ErrorContains(t, err, "element 1 is NaN")
}

func TestAnEndlessLoopIsCancelled(t *testing.T) {
	session := open(t, parse(t, `
		%go = "data"() {name:"go",shape:[],dtype:bool}
		%zero = "full"() {shape:[],value:0}
		%n = "while"(%go, %zero) {
		^%i: tensor<f32>
			%next = "increment"(%i) {value:1}
			"cf.yield"(%go, %next)
		}
		%out = "fetch"(%n) {name:"n",col:0}`), core.Options{Threads: 1})
	_, err := session.Run(cancelledAt(t, 1000), feeds{"go": tensor.Scalar(true)})
	require.Equal(t, context.Canceled, err)
	require.Equal(t, []float32{0}, first(t, session, feeds{"go": tensor.Scalar(false)}))
}

func TestTheNilDeviceOfAFailedOpenIsAnError(t *testing.T) {
	_, err := core.NewSession(affine(t), core.Options{Device: (*hidden.Part[driver.Device])(nil)})
	require.ErrorContains(t, err, "there is no device")
}

func TestARunAfterCloseFails(t *testing.T) {
	session := open(t, affine(t), core.Options{})
	require.NoError(t, session.Close())
	_, err := session.Run(t.Context(), feeds{"x": matrix(2, 1, 2)})
	require.ErrorIs(t, err, core.ErrClosed)
}

func TestAKernelsPanicIsAnError(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1],dtype:float32}
		%y = "custom_op.broken"(%x)
		%out = "fetch"(%y) {name:"y",col:0}`, op.Def{
		Signature: "custom_op.broken(Tensor x) -> out",
		InferMeta: func(m *op.Meta) error { m.SetLike("out", "x"); return nil },
		Kernels:   []op.Kernel{op.OnHost(tensor.Floats, func(*op.Call) error { panic("boom") })},
	})
	_, err := open(t, model, core.Options{}).Run(t.Context(), feeds{"x": tensor.Vector[float32](1)})
	require.ErrorContains(t, err, "custom_op.broken")
	require.ErrorIs(t, err, core.ErrInternal)
	require.ErrorContains(t, err, "internal error: boom")
	require.ErrorContains(t, err, t.Name(), "the stack is kept")
}

func TestMemoryBudget(t *testing.T) {
	_, err := core.NewSession(affine(t), core.Options{MemoryBudget: -1})
	require.ErrorContains(t, err, "the memory budget is -1 bytes")

	session := open(t, sample(t), core.Options{MemoryBudget: 4 << 20})
	defer func() { require.NoError(t, session.Close()) }()
	_, err = session.Run(t.Context(), line(8000))
	require.ErrorIs(t, err, core.ErrOverBudget)

	inputs := line(320)
	want := first(t, session, inputs)
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			if outputs, err := session.Run(t.Context(), inputs); assert.NoError(t, err) {
				assert.Equal(t, want, tensor.Values[float32](outputs[0]))
			}
		})
	}
	callers.Wait()
}

func TestTimingsHaveTheirOpsLines(t *testing.T) {
	timings, err := open(t, parse(t, squeezed), core.Options{}).Profile(t.Context(), feeds{"x": matrix(1, 0)})
	require.NoError(t, err)
	require.NotEmpty(t, timings)
	assert.Equal(t, 3, timings[0].Line)
}

// TestUnoptimizedConvolutionsTakeThePlainSum uses whole numbers, which that leaves exact and Winograd's transforms do not.
func TestUnoptimizedConvolutionsTakeThePlainSum(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1,32,34,34],dtype:float32}
		%w = "builtin.parameter"() {parameter_name:"w"} : () -> tensor<32x32x3x3xf32>
		%y = "conv2d"(%x, %w)
		%out = "fetch"(%y) {name:"y",col:0}`)
	model.Params["w"] = tensor.Must(tensor.New(slices.Repeat([]float32{7}, 32*32*9), 32, 32, 3, 3))
	x := tensor.Must(tensor.New(slices.Repeat([]float32{3}, 32*34*34), 1, 32, 34, 34))
	require.Equal(t, []float32{3 * 7 * 32 * 9}, slices.Compact(first(t, open(t, model, core.Options{Unoptimized: true}), feeds{"x": x})))
}
