//go:build vulkan

package vk_test

import (
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/gpu/internal/engine"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// watched is a device whose calls to Vulkan can be counted and failed. The validation layer finds what Close leaves behind.
type watched struct {
	*testing.T
	*vk.Instance
	device *engine.Engine
}

func watch(t *testing.T) watched {
	instance, err := vk.NewInstance(true)
	require.NoError(t, err)
	adapters, err := instance.Adapters()
	require.NoError(t, err)
	device, err := engine.Open(instance, adapters[0])
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return watched{t, instance, device}
}

func (w watched) asDevice() core.Device {
	device := new(hidden.Part[driver.Device])
	*hidden.Of(device) = w.device
	return device
}

const width = 64

// model sums each row of a matrix times a weight of ones.
func (w watched) model() *core.Model {
	model, err := core.NewModel()
	require.NoError(w, err)
	b := model.Builder()
	x := b.Value("data", "x", []int{tensor.Unknown, width}, tensor.Float32)
	weight := (&randmodel.Graph{Model: model}).Constant(ones(width))
	b.Op("fetch", b.Value("sum", b.Value("matmul", x, weight), []int{1}), "out", 0)
	require.NoError(w, b.Err())
	return model
}

func (w watched) session() *core.Session { return w.sessionOf(w.model(), 0) }

func (w watched) sessionOf(model *core.Model, budget int64) *core.Session {
	session, err := core.NewSession(model, core.Options{Device: w.asDevice(), MemoryBudget: budget})
	require.NoError(w, err)
	return session
}

func ones(rows int) *tensor.Tensor {
	return tensor.Must(tensor.New(slices.Repeat([]float32{1}, rows*width), rows, width))
}

func (w watched) requireSums(rows int, got *tensor.Tensor) {
	require.Equal(w, slices.Repeat([]float32{width * width}, rows), tensor.Values[float32](got))
}

func (w watched) run(session *core.Session, rows int) {
	outputs, err := session.Run(w.Context(), map[string]*tensor.Tensor{"x": ones(rows)})
	require.NoError(w, err)
	w.requireSums(rows, outputs[0])
}

// tour does each sort of work, and returns the first error.
func (w watched) tour(session *core.Session, rows int) error {
	if _, err := session.Profile(w.Context(), map[string]*tensor.Tensor{"x": ones(rows)}); err != nil {
		return err
	}
	x, err := core.Upload(w.Context(), w.asDevice(), ones(rows))
	if err != nil {
		return err
	}
	outputs, err := session.RunResident(w.Context(), map[string]*core.Resident{"x": x})
	if err != nil {
		return err
	}
	got, err := outputs[0].Download(w.Context())
	if err == nil {
		w.requireSums(rows, got)
	}
	return err
}

func TestAWarmRunIsOneSubmitAndANewSizeCompilesNothing(t *testing.T) {
	w := watch(t)
	session := w.session()
	w.run(session, 3)
	submits, dispatches, allocations, pipelines := w.Watch("vkQueueSubmit"), w.Watch("vkCmdDispatch"), w.Watch("vkAllocateMemory"), w.Watch("vkCreateComputePipelines")
	w.run(session, 3)
	require.Equal(t, []int{1, 0, 0}, []int{submits.Count, dispatches.Count, allocations.Count})
	w.run(session, 512) // which takes the other tile
	require.Equal(t, []int{2, 2, 0}, []int{submits.Count, dispatches.Count, pipelines.Count}, "the weight went up again, or a pipeline was made")
}

func TestResidentsStayOnTheDevice(t *testing.T) {
	w := watch(t)
	session := w.session()
	x, err := core.Upload(t.Context(), w.asDevice(), ones(3))
	require.NoError(t, err)
	run := func() {
		outputs, err := session.RunResident(t.Context(), map[string]*core.Resident{"x": x})
		require.NoError(t, err)
		require.NoError(t, outputs[0].Close())
	}
	run()
	submits, allocations := w.Watch("vkQueueSubmit"), w.Watch("vkAllocateMemory")
	run()
	require.Equal(t, []int{1, 0}, []int{submits.Count, allocations.Count})
}

func TestACollectedSessionFreesItsWeights(t *testing.T) {
	w := watch(t)
	kept := w.session()
	w.run(kept, 3)
	w.run(w.session(), 3)
	frees := w.Watch("vkFreeMemory")
	for range 100 {
		runtime.GC()
		if w.run(kept, 3); frees.Count > 0 {
			break
		}
	}
	require.Equal(t, 1, frees.Count)
}

func TestCloseFreesWhatNoOtherSessionNeeds(t *testing.T) {
	w := watch(t)
	allocations, frees := w.Watch("vkAllocateMemory"), w.Watch("vkFreeMemory")
	model := w.model()
	small, large := w.sessionOf(model, 0), w.sessionOf(model, 0)
	w.run(small, 3)
	w.run(large, 300)
	require.Equal(t, 3, allocations.Count-frees.Count, "the weight, the arena and the staging buffer")
	require.NoError(t, large.Close())
	require.Equal(t, 1, allocations.Count-frees.Count)
	w.run(small, 3)
	require.NoError(t, small.Close())
	require.Equal(t, allocations.Count, frees.Count)

	w.run(w.sessionOf(model, 0), 3) // the model's store still has the form, which must go up again
	runtime.KeepAlive(small)
}

func TestRunsInProgressOutliveClose(t *testing.T) {
	w := watch(t)
	allocations, frees := w.Watch("vkAllocateMemory"), w.Watch("vkFreeMemory")
	session := w.session()
	var group errgroup.Group
	running := make(chan bool, 4)
	for rows := range cap(running) {
		group.Go(func() error {
			for first := true; ; first = false {
				_, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": ones(1 + rows)})
				if first {
					running <- true
				}
				if errors.Is(err, core.ErrClosed) {
					return nil
				} else if err != nil {
					return err
				}
			}
		})
	}
	<-running
	require.NoError(t, session.Close())
	require.NoError(t, group.Wait())
	require.Equal(t, allocations.Count, frees.Count)
}

func TestTheArenaCountsTowardsTheBudget(t *testing.T) {
	const rows, product = 1000, 4 * 1000 * width // the host holds only the sums
	w := watch(t)
	allocations := w.Watch("vkAllocateMemory")
	session := w.sessionOf(w.model(), product)
	w.run(session, 3)
	before := allocations.Count
	_, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": ones(rows)})
	require.ErrorIs(t, err, core.ErrOverBudget)
	require.Equal(t, before, allocations.Count)
	w.run(w.sessionOf(w.model(), 3*product), rows)
}

// Vulkan lets a wait succeed on a device that was reset.
func TestASubmitThatNeverRanIsALostDevice(t *testing.T) {
	w := watch(t)
	session := w.session()
	w.run(session, 3)
	for _, function := range []string{"vkQueueSubmit", "vkWaitForFences"} {
		*w.Watch(function) = vk.Calls{Failure: vk.FalseSuccess, FailAt: 1}
	}
	_, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": ones(3)})
	require.ErrorIs(t, err, gpu.ErrLost)
	require.NoError(t, session.Close())
}

func TestEveryCallMayRunOutOfMemory(t *testing.T) {
	// A collected resident leaves a spare buffer, and by giving that up the engine would get past the first failure.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	w := watch(t)
	for i, function := range []string{
		"vkCreateComputePipelines", "vkCreateBuffer", "vkAllocateMemory", "vkBindBufferMemory", "vkMapMemory", "vkCreateBufferView",
		"vkCreateCommandPool", "vkAllocateCommandBuffers", "vkCreateDescriptorPool", "vkAllocateDescriptorSets", "vkCreateQueryPool",
		"vkResetCommandPool", "vkBeginCommandBuffer", "vkEndCommandBuffer", "vkFlushMappedMemoryRanges", "vkInvalidateMappedMemoryRanges",
		"vkResetFences", "vkQueueSubmit", "vkWaitForFences",
	} {
		calls := w.Watch(function)
		for n := 1; ; n++ {
			*calls = vk.Calls{Failure: vk.ErrOutOfMemory, FailAt: n}
			session, rows := w.session(), i+n
			err := w.tour(session, rows)
			calls.Failure = nil
			if err == nil || n > 12 { // it makes fewer calls, or has found room by another way
				require.Greater(t, n, 1, function)
				break
			}
			require.ErrorIs(t, err, gpu.ErrOutOfMemory, "%s, call %d", function, n)
			w.run(session, rows)
		}
	}
}

func TestALostDeviceStaysLost(t *testing.T) {
	for _, function := range []string{"vkQueueSubmit", "vkWaitForFences"} {
		w := watch(t)
		session := w.session()
		require.NoError(t, w.tour(session, 3))
		*w.Watch(function) = vk.Calls{Failure: vk.ErrLost, FailAt: 1}
		for rows := 3; rows < 5; rows++ {
			require.ErrorIs(t, w.tour(session, rows), gpu.ErrLost, function)
		}
	}
}
