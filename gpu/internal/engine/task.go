package engine

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/pir/pir/gpu/internal/shader"
	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// task is a batch of dispatches. If they fit in one submit they are recorded once, and replayed.
type task struct {
	*accelerator
	inputs, outputs []driver.Buffer
	bound           map[driver.Buffer]int
	program         *shader.Program
	pipelines       []vk.Pipeline // by dispatch
	table           []byte
	weights         map[driver.Buffer]*deviceWeight
	spots           map[driver.Buffer]spot
	pieces          []int // the sizes of its arena's

	commands *vk.Commands
	recorded setting
	// remotes holds the latest call's bound ones, which the commands address.
	remotes []vk.Range
}

// setting is what commands depend on beside their task.
type setting struct {
	arenaVersion int
	timed        bool
	part
}

func newTask(a *accelerator, batch *driver.Batch, program *shader.Program) *task {
	t := &task{accelerator: a, inputs: batch.Inputs, outputs: batch.Outputs, bound: batch.Bound, program: program}
	for _, word := range append(program.Table, 0) { // a binding cannot be empty
		t.table = binary.LittleEndian.AppendUint32(t.table, uint32(word))
	}
	places, space := maps.Clone(batch.Places), layout{end: batch.Arena}
	places[shader.Table] = space.take(len(t.table))
	for id, size := range program.Sizes {
		places[id] = space.take(size)
	}
	t.spots, t.pieces = split(places, a.maxPiece)
	return t
}

func (t *task) Arena() (size int) {
	for _, piece := range t.pieces {
		size += piece
	}
	return size
}

func (t *task) Run(ctx context.Context, call *driver.Call) error {
	return t.alone(ctx, func() error {
		if err := t.ready(); err != nil {
			return err
		}
		err := t.run(ctx, call)
		for i := range call.Outputs {
			if out := &call.Outputs[i]; err != nil && out.Remote != nil {
				out.Remote.Free()
				out.Remote = nil
			}
		}
		return err
	})
}

func (t *task) run(ctx context.Context, call *driver.Call) error {
	if err := t.bind(call.Bound); err != nil {
		return err
	}
	in, err := t.transfers(t.inputs, call.Inputs)
	if err != nil {
		return err
	}
	out, err := t.transfers(t.outputs, call.Outputs)
	if err != nil {
		return err
	}
	faults := transfer{own: t.inArena(shader.Faults), memory: make([]byte, t.spots[shader.Faults].Size)}
	in = append(in, faults, transfer{own: t.inArena(shader.Table), memory: t.table})
	clear(call.Times)
	for next := (position{}); ; in = nil {
		p, work := cut(t.program.Dispatches, next, t.pace.budget)
		last := p.end.dispatch == len(t.program.Dispatches)
		var results []transfer
		if last {
			results = append(out, faults)
		}
		if err := t.runPart(ctx, p, work, in, results, call.Times); err != nil {
			return err
		}
		if next = p.end; last {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return t.program.Fault(faults.memory)
}

// runPart runs one submit, and adds to the time of each step that it has a share of.
func (t *task) runPart(ctx context.Context, p part, work int64, in, out []transfer, times []time.Duration) error {
	if wanted := (setting{t.arena.version, times != nil, p}); t.recorded != wanted {
		t.recorded = setting{}
		if err := t.commands.Record(func() { t.record(p, wanted.timed) }); err != nil {
			return err
		}
		t.recorded = wanted
	}
	started := time.Now()
	if err := t.submit(ctx, in, out, t.commands); err != nil {
		return err
	}
	t.pace.learn(work, time.Since(started))
	if times == nil {
		return nil
	}
	intervals, err := t.commands.Intervals()
	for step, interval := range intervals {
		times[step] += interval
	}
	return err
}

// bind takes the remotes of a call. A loop gives the same ones each time, so its commands are recorded once.
func (t *task) bind(remotes []driver.Remote) (err error) {
	ranges := make([]vk.Range, len(remotes))
	for i, given := range remotes {
		r, _ := given.(*remote)
		if ranges[i], err = r.contents(); err != nil {
			return err
		}
	}
	if !slices.Equal(ranges, t.remotes) {
		t.remotes, t.recorded = ranges, setting{}
	}
	return nil
}

// transfers pairs buffers with their operands, and makes a remote for each operand that stays.
func (t *task) transfers(ids []driver.Buffer, operands []driver.Operand) ([]transfer, error) {
	transfers := make([]transfer, len(ids))
	for i, id := range ids {
		operand, own := &operands[i], t.inArena(id)
		if operand.Stays && own.Size > 0 {
			buffer, err := t.recycle(own.Size)
			if err != nil {
				return nil, err
			}
			operand.Remote = t.newRemote(buffer, own.Size)
		}
		transfers[i] = transfer{own: own, memory: operand.Memory}
		if r, ok := operand.Remote.(*remote); ok {
			contents, err := r.contents()
			if err != nil {
				return nil, err
			}
			transfers[i] = transfer{own: own, other: contents}
		}
	}
	return transfers, nil
}

func (t *task) inArena(id driver.Buffer) vk.Range { return t.arena.at(t.spots[id]) }

// ready makes room for the task in the arena, and gives it a command buffer.
func (t *task) ready() (err error) {
	if !t.sessions[t.held] {
		return errSessionClosed
	}
	if err := t.grow(&t.arena, t.pieces); err != nil {
		return err
	}
	if t.held.arena = max(t.held.arena, t.Arena()); t.commands != nil {
		return nil
	}
	dispatches := 0
	for _, d := range t.program.Dispatches {
		dispatches += 1 + d.Groups/vk.MaxGroups
	}
	if t.commands, err = t.device.NewCommands(dispatches, len(t.program.Ends)+1); err == nil {
		discardWith(t.Engine, t, t.held.keep(t.commands))
	}
	return err
}

func (t *task) record(p part, timed bool) {
	next := 0
	for _, end := range append([]int{0}, t.program.Ends...) {
		for ; next < end; next++ {
			first, end := p.groupsOf(next, t.program.Dispatches[next].Groups)
			t.dispatch(next, first, end)
		}
		if timed {
			t.commands.Stamp()
		}
	}
}

// dispatch records some of the workgroups of a dispatch.
func (t *task) dispatch(index, first, end int) {
	if first == end {
		return
	}
	d := t.program.Dispatches[index]
	bindings := vk.Bindings{Storage: t.bindings(d)}
	if d.Texels {
		bindings.Texels = bindings.Storage[2]
	}
	copy(bindings.Push[:], d.Push)
	for ; first < end; first += vk.MaxGroups {
		bindings.Push[vk.PushWords-1] = int32(first)
		t.commands.Dispatch(t.pipelines[index], bindings, min(end-first, vk.MaxGroups))
		t.commands.Barrier()
	}
}

// bindings puts the table in place of buffers that are absent or empty, which the shader does not touch.
func (t *task) bindings(d shader.Dispatch) []vk.Range {
	ranges := slices.Repeat([]vk.Range{padded(t.inArena(shader.Table))}, shader.Bindings)
	for i, id := range d.Buffers {
		if weight, found := t.weights[id]; found {
			ranges[1+i] = padded(weight.contents())
		} else if position, found := t.bound[id]; found {
			ranges[1+i] = padded(t.remotes[position])
		} else if t.spots[id].Size > 0 {
			ranges[1+i] = padded(t.inArena(id))
		}
	}
	return ranges
}
