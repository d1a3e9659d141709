package engine

import (
	"encoding/binary"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// table names the program's table among the buffers of a task. It goes up with the inputs.
const table driver.Buffer = -3

// task is a batch as one command buffer: the copies in, the dispatches, and the copies out.
type task struct {
	*accelerator
	inputs, outputs []driver.Buffer
	dispatches      []shader.Dispatch
	// ends holds, for each step, the number of dispatches up to its end.
	ends      []int
	pipelines []vk.Pipeline
	table     []byte

	constants              map[driver.Buffer]*tensor.Tensor
	inArena, inStaging     map[driver.Buffer]driver.Place
	arenaSize, stagingSize int

	commands *vk.Commands
	recorded setting
	cleanup  runtime.Cleanup
}

// setting is what commands depend on beside their task.
type setting struct {
	arena, staging *vk.Buffer
	timed          bool
}

func newTask(a *accelerator, batch *driver.Batch, program shader.Program, ends []int) *task {
	t := &task{
		accelerator: a, inputs: batch.Inputs, outputs: batch.Outputs, dispatches: program.Dispatches, ends: ends,
		constants: map[driver.Buffer]*tensor.Tensor{}, inArena: maps.Clone(batch.Places), inStaging: map[driver.Buffer]driver.Place{},
	}
	for _, word := range append(program.Table, 0) { // a binding cannot be empty
		t.table = binary.NativeEndian.AppendUint32(t.table, uint32(word))
	}
	arena := layout{end: batch.Arena}
	t.inArena[table] = arena.take(len(t.table))
	for i, size := range program.Scratch {
		t.inArena[driver.Buffer(-1-i)] = arena.take(size)
	}
	var staging layout
	for _, id := range slices.Concat(t.inputs, t.outputs, []driver.Buffer{table}) {
		t.inStaging[id] = staging.take(t.inArena[id].Size)
	}
	t.arenaSize, t.stagingSize = arena.end, staging.end
	return t
}

func (*task) Scratch() int { return 0 }

func (t *task) Run(frame *driver.Frame) error {
	return t.alone(frame.Context, func() error { return t.run(frame, false) })
}

func (t *task) Profile(frame *driver.Frame) (times []time.Duration, err error) {
	err = t.alone(frame.Context, func() error {
		if err = t.run(frame, true); err == nil {
			times, err = t.commands.Intervals()
		}
		return err
	})
	return times, err
}

func (t *task) run(frame *driver.Frame, timed bool) error {
	if err := t.ready(timed); err != nil {
		return err
	}
	copy(t.staged(table), t.table)
	for _, id := range t.inputs {
		copy(t.staged(id), frame.Memory[id])
	}
	if err := t.device.Run(frame.Context, t.commands); err != nil {
		return err
	}
	for _, id := range t.outputs {
		copy(frame.Memory[id], t.staged(id))
	}
	return nil
}

func (t *task) staged(id driver.Buffer) []byte {
	return t.staging.Bytes[t.inStaging[id].Offset:][:t.inStaging[id].Size]
}

// ready records the commands, unless those of the last run still serve.
func (t *task) ready(timed bool) (err error) {
	if err := t.grow(&t.arena, t.arenaSize); err != nil {
		return err
	}
	if err := t.grow(&t.staging, t.stagingSize); err != nil {
		return err
	}
	wanted := setting{t.arena, t.staging, timed}
	if t.commands != nil {
		if t.recorded == wanted {
			return nil
		}
		t.cleanup.Stop()
		t.commands.Destroy()
	}
	stamps := 0
	if timed {
		stamps = len(t.ends) + 1
	}
	if t.commands, err = t.device.Record(len(t.dispatches), stamps, t.record); err == nil {
		t.recorded, t.cleanup = wanted, freeWith(t.Engine, t, t.commands.Group)
	}
	return err
}

func (t *task) record(c *vk.Commands) {
	for _, id := range append([]driver.Buffer{table}, t.inputs...) {
		c.Copy(within(t.arena, t.inArena[id]), within(t.staging, t.inStaging[id]))
	}
	c.Barrier()
	c.Stamp()
	next := 0
	for _, end := range t.ends {
		for ; next < end; next++ {
			d := t.dispatches[next]
			var push [vk.PushWords]int32
			copy(push[:], d.Push)
			c.Dispatch(t.pipelines[next], t.bindings(d), push, d.Groups)
			c.Barrier()
		}
		c.Stamp()
	}
	for _, id := range t.outputs {
		c.Copy(within(t.staging, t.inStaging[id]), within(t.arena, t.inArena[id]))
	}
}

// bindings puts the table in place of buffers that are absent or empty, which the shader does not touch.
func (t *task) bindings(d shader.Dispatch) []vk.Range {
	ranges := slices.Repeat([]vk.Range{within(t.arena, t.inArena[table])}, shader.Bindings)
	for i, id := range d.Buffers {
		if weight, found := t.weights[t.constants[id]]; found {
			ranges[1+i] = weight
		} else if place := t.inArena[id]; place.Size > 0 {
			ranges[1+i] = within(t.arena, place)
		}
	}
	return ranges
}
