//go:build vulkan

package gpu_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// A meter is a device that notes what each batch, and what came before it, has copied.
type meter struct {
	driver.Device
	// crossed counts the bytes between host and device, and staged those between remotes and the arena.
	crossed, staged []int
	pending         int
	// remotes counts those that are not freed.
	remotes, mostRemotes int
}

type meteredSession struct {
	driver.DeviceSession
	*meter
}

type meteredTask struct {
	driver.BatchTask
	*meter
}

type meteredRemote struct {
	driver.Remote
	*meter
}

func metered(t *testing.T) (*gpu.Device, *meter) {
	device := open(t)
	hardware := hidden.Of(device)
	m := &meter{Device: *hardware}
	*hardware = m
	return device, m
}

func (m *meter) NewSession() driver.DeviceSession { return meteredSession{m.Device.NewSession(), m} }

func (m *meter) wrap(remote driver.Remote, err error) (driver.Remote, error) {
	m.remotes++
	m.mostRemotes = max(m.mostRemotes, m.remotes)
	return meteredRemote{remote, m}, err
}

func (s meteredSession) Upload(ctx context.Context, contents []byte) (driver.Remote, error) {
	s.pending += len(contents)
	return s.wrap(s.DeviceSession.Upload(ctx, contents))
}

func (s meteredSession) Load(batch *driver.Batch, constants driver.Constants) (driver.BatchTask, error) {
	task, err := s.DeviceSession.Load(batch, constants)
	return meteredTask{task, s.meter}, err
}

func (r meteredRemote) Download(ctx context.Context, memory []byte) error {
	r.pending += len(memory)
	return r.Remote.Download(ctx, memory)
}

func (r meteredRemote) Clone(ctx context.Context) (driver.Remote, error) {
	return r.wrap(r.Remote.Clone(ctx))
}

func (r meteredRemote) Free() {
	r.remotes--
	r.Remote.Free()
}

func (t meteredTask) Run(ctx context.Context, call *driver.Call) error {
	for i, remote := range call.Bound {
		call.Bound[i] = remote.(meteredRemote).Remote
	}
	for i, in := range call.Inputs {
		if in.Remote != nil {
			call.Inputs[i].Remote = in.Remote.(meteredRemote).Remote
		}
	}
	err := t.BatchTask.Run(ctx, call)
	staged := 0
	for _, operand := range slices.Concat(call.Inputs, call.Outputs) {
		if operand.Remote == nil {
			t.pending += len(operand.Memory)
		} else {
			staged += len(operand.Memory)
		}
	}
	for i, out := range call.Outputs {
		if out.Remote != nil {
			call.Outputs[i].Remote, _ = t.wrap(out.Remote, nil)
		}
	}
	t.crossed, t.staged, t.pending = append(t.crossed, t.pending), append(t.staged, staged), 0
	return err
}

// graph builds a model and its inputs.
type graph struct {
	*ir.Builder
	inputs map[string]*tensor.Tensor
}

func (g *graph) feed(shape ...int) *ir.Value {
	name, x := string(rune('a'+len(g.inputs))), ramp(shape...)
	values := tensor.Values[float32](x)
	for i := range values {
		values[i] = float32(math.Sin(float64(i*i + len(g.inputs))))
	}
	g.inputs[name] = x
	return g.Value("data", name, shape, tensor.Float32)
}

type loopBody func(b *ir.Builder, i *ir.Value, state []*ir.Value) []*ir.Value

// loop returns the state after so many iterations.
func (g *graph) loop(iterations int, first []*ir.Value, step loopBody) []*ir.Value {
	counter, limit := g.Value("full", []int{1}, 0, tensor.Int64), g.Value("full", []int{1}, iterations, tensor.Int64)
	while := ir.NewOp("pd_op.while", slices.Concat([]*ir.Value{g.Value("less_than", counter, limit), counter}, first), nil)
	body := while.AddRegion().Block()
	var args []*ir.Value
	for _, v := range while.Operands()[1:] {
		args = append(args, body.AddArg(v.Type.Bare()))
	}
	b := g.At(body)
	counter = successor(b, args[0])
	b.Yield(slices.Concat([]*ir.Value{b.Value("less_than", counter, limit), counter}, step(b, args[0], args[1:]))...)
	return g.Insert(while).Results()[1:]
}

func successor(b *ir.Builder, i *ir.Value) *ir.Value { return b.Value("scale", i, 1, 1) }

// A token has two heads of 16.
var token = []int{1, 2, 1, 16}

func attend(b *ir.Builder, q, k, v *ir.Value) *ir.Value {
	return b.Value("sin", b.Value("add", q, b.Value("matmul", b.Value("softmax", b.Value("matmul", q, k, false, true), -1), v)))
}

func appended(b *ir.Builder, cache, x *ir.Value) *ir.Value {
	return b.Value("concat", b.Combine(cache, x), 2)
}

func written(b *ir.Builder, cache, x, at *ir.Value) *ir.Value {
	return b.Value("set_value_with_tensor", cache, x, at, successor(b, at), []int{1}, []int{2})
}

func positions(b *ir.Builder, cache *ir.Value, start, end any) *ir.Value {
	return b.Value("slice", cache, []int{2}, start, end)
}

func modelOf(t *testing.T, build func(g *graph) []*ir.Value) (*core.Model, map[string]*tensor.Tensor) {
	model, err := core.NewModel()
	require.NoError(t, err)
	g := &graph{model.Builder(), map[string]*tensor.Tensor{}}
	for i, v := range build(g) {
		g.Op("fetch", v, string(rune('A'+i)), i)
	}
	require.NoError(t, g.Err())
	return model, g.inputs
}

// runOnBoth checks that a device gives the CPU's results, twice.
func runOnBoth(t *testing.T, device *gpu.Device, m *meter, build func(g *graph) []*ir.Value) {
	model, inputs := modelOf(t, build)
	want := must(must(core.NewSession(model, core.Options{Unoptimized: true})).Run(t.Context(), inputs))
	session := must(core.NewSession(model, core.Options{Device: device}))
	for range 2 {
		*m = meter{Device: m.Device}
		got, err := session.Run(t.Context(), inputs)
		require.NoError(t, err)
		for i := range want {
			require.Equal(t, want[i].Shape(), got[i].Shape())
			require.InDeltaSlice(t, tensor.Values[float32](want[i]), tensor.Values[float32](got[i]), 1e-3, "result %d", i)
		}
		require.Zero(t, m.remotes, "the run has left memory on the device")
	}
}

func TestADecodersTrafficDoesNotGrowWithItsCache(t *testing.T) {
	const iterations = 150 // in which the caches double twice
	device, m := metered(t)
	runOnBoth(t, device, m, func(g *graph) []*ir.Value {
		prompt, encoded := g.feed(1, 2, 3, 16), g.feed(1, 2, 100, 16)
		return g.loop(iterations, []*ir.Value{g.feed(token...), prompt, prompt}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
			keys, values := appended(b, v[1], v[0]), appended(b, v[2], b.Value("cos", v[0]))
			return []*ir.Value{attend(b, attend(b, v[0], keys, values), encoded, encoded), keys, values}
		})[:1]
	})
	require.Len(t, m.crossed, iterations+2, "each iteration is one batch, and so is each doubling")
	require.Less(t, m.crossed[1], 512, "no more than a token and some counters")
	require.Equal(t, m.crossed[1], slices.Max(m.crossed[1:]))
	require.Len(t, slices.DeleteFunc(m.staged, func(bytes int) bool { return bytes == 0 }), 2, "only a doubling copies a cache")
	require.LessOrEqual(t, m.mostRemotes, 5)
}

func TestLoopStateStaysOnTheDevice(t *testing.T) {
	const iterations, capacity = 12, 40
	device, m := metered(t)
	for name, step := range map[string]loopBody{
		"a cache of fixed size": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			cache := written(b, v[1], v[0], i)
			seen := positions(b, cache, []int{0}, successor(b, i))
			return []*ir.Value{attend(b, v[0], seen, seen), cache}
		},
		"two updates, and a reader before each": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			once := written(b, v[1], attend(b, v[0], v[1], v[1]), i)
			x := attend(b, v[0], once, once)
			return []*ir.Value{x, written(b, once, x, b.Value("scale", i, 2, 3))}
		},
		"a reader of the tensor as it was": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			cache := written(b, v[1], v[0], i)
			return []*ir.Value{attend(b, v[0], cache, v[1]), cache}
		},
		"state that is made anew": func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
			return []*ir.Value{attend(b, v[0], v[1], v[1]), b.Value("cos", b.Value("add", v[1], v[0]))}
		},
		"a slice whose bounds are data": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			x := b.Value("tanh", b.Value("add", v[0], positions(b, v[1], i, successor(b, i))))
			return []*ir.Value{x, b.Value("add", v[1], x)}
		},
		"a cache that is joined anew": func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
			cache := appended(b, v[1], v[0])
			return []*ir.Value{b.Value("cos", b.Value("mean", cache, []int{2}, true)), cache}
		},
		"an op of the CPU's in between": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			cache := written(b, v[1], v[0], i)
			return []*ir.Value{attend(b, b.Value("cumprod", v[0], 3), cache, cache), cache}
		},
		"a branch": func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			branch := ir.NewOp("pd_op.if", []*ir.Value{b.Value("cast", b.Value("remainder", i, b.Value("full", []int{1}, 3, tensor.Int64)), tensor.Bool)}, nil)
			then, otherwise := b.At(branch.AddRegion().Block()), b.At(branch.AddRegion().Block())
			then.Yield(then.Value("cos", v[1]))
			otherwise.Yield(v[1])
			state := b.Insert(branch).Result(0)
			return []*ir.Value{attend(b, v[0], state, state), state}
		},
	} {
		t.Run(name, func(t *testing.T) {
			runOnBoth(t, device, m, func(g *graph) []*ir.Value {
				first := g.Value("abs", g.feed(1, 2, capacity, 16))
				last := g.loop(iterations, []*ir.Value{g.feed(token...), first}, step)
				return append(last, g.Value("exp", first)) // which the loop must not have written to
			})
			require.Greater(t, len(m.crossed), iterations)
			require.Less(t, slices.Max(m.crossed[1:iterations]), 1024)
			require.LessOrEqual(t, m.mostRemotes, 5)
		})
	}
}

func TestTheCPUSeesLoopStateAsItChanges(t *testing.T) {
	device, m := metered(t)
	runOnBoth(t, device, m, func(g *graph) []*ir.Value {
		first := []*ir.Value{g.feed(token...), g.feed(1, 2, 40, 16), g.Value("create_array", tensor.Float32)}
		last := g.loop(6, first, func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			cache := written(b, v[1], v[0], i)
			products := b.Value("cumprod", cache, 2)
			return []*ir.Value{attend(b, v[0], products, cache), cache, b.Value("array_write_", v[2], cache, i)}
		})
		return []*ir.Value{last[0], last[1], g.Value("array_to_tensor", last[2], 0)}
	})
}

// filling writes a token to each of the first positions of a cache.
func filling(iterations int) func(g *graph) []*ir.Value {
	return func(g *graph) []*ir.Value {
		return g.loop(iterations, []*ir.Value{g.feed(token...), g.feed(1, 2, 40, 16)}, func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			return []*ir.Value{b.Value("abs", v[0]), written(b, v[1], v[0], i)}
		})
	}
}

func TestALoopLeavesItsResidentFeedsAsTheyWere(t *testing.T) {
	device := open(t)
	model, inputs := modelOf(t, filling(3))
	residents := map[string]*core.Resident{}
	for name, x := range inputs {
		residents[name] = must(core.Upload(t.Context(), device, x))
	}
	outputs, err := must(core.NewSession(model, core.Options{Device: device})).RunResident(t.Context(), residents)
	require.NoError(t, err)
	want := must(must(core.NewSession(model, core.Options{})).Run(t.Context(), inputs))
	require.Equal(t, want[1], must(outputs[1].Download(t.Context())))

	copying, _ := modelOf(t, filling(0))
	outputs, err = must(core.NewSession(copying, core.Options{Device: device})).RunResident(t.Context(), residents)
	require.NoError(t, err)
	require.Equal(t, inputs["b"], must(outputs[1].Download(t.Context())))
}

func TestALoopThatFailsFreesItsState(t *testing.T) {
	device, m := metered(t)
	model, inputs := modelOf(t, func(g *graph) []*ir.Value {
		return g.loop(5, []*ir.Value{g.feed(1, 2, 40, 16)}, func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
			return []*ir.Value{written(b, v[0], b.Value("gather", v[0], b.Value("scale", i, 15), 2), i)}
		})
	})
	_, err := must(core.NewSession(model, core.Options{Device: device})).Run(t.Context(), inputs)
	require.ErrorContains(t, err, "the index 45 is out of range for a dimension of 40")
	require.Positive(t, m.mostRemotes)
	require.Zero(t, m.remotes)
}
