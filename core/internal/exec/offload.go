package exec

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// offloads reports whether the device will take a step, which the device then need not prepare.
func (b *builder) offloads(t *task) bool {
	if b.device == nil {
		return false
	}
	largest := 0
	t.eachBuffer(func(id driver.Buffer) { largest = max(largest, b.buffers[id].size) })
	return b.device.Supports(t.step, largest)
}

// offload makes one task of each of the device's phases.
func (b *builder) offload() error {
	if b.device == nil {
		return nil
	}
	phases, lastPhase, onHost := b.phases(), make([]int, len(b.buffers)), make([]bool, len(b.buffers))
	for i, phase := range phases {
		for _, t := range phase {
			t.eachBuffer(func(id driver.Buffer) { lastPhase[id], onHost[id] = i, !t.offloaded })
		}
	}
	written := make([]bool, len(b.buffers))
	b.tasks = nil
	for i, phase := range phases {
		var err error
		switch wholeRun := b.first && b.last && len(phases) == 1; {
		case !phase[0].offloaded:
			b.tasks = append(b.tasks, phase...)
		case all(phase, b.light) && (!wholeRun || slices.ContainsFunc(phase, ordersTies)):
			err = b.takeBack(phase)
		default:
			err = b.addBatch(phase, written, onHost, func(id driver.Buffer) bool { return lastPhase[id] > i })
		}
		if err != nil {
			return err
		}
		for _, t := range phase {
			for _, id := range t.writes {
				written[id] = true
			}
		}
	}
	return nil
}

// phases divides the tasks into lists that alternate between the CPU and the device. Each task joins the
// earliest phase that what it depends on allows, which makes the fewest cuts.
func (b *builder) phases() (phases [][]task) {
	lastWrite, lastUse := make([]int, len(b.buffers)), make([]int, len(b.buffers))
	lastEffect := 0
	for _, t := range b.tasks {
		phase, inOrder := 0, b.staysInOrder(t)
		if inOrder {
			phase = lastEffect
		}
		phase = max(phase, latest(lastWrite, t.reads), latest(lastUse, t.writes))
		if onDevice := phase%2 == 1; onDevice != t.offloaded {
			phase++
		}
		if inOrder {
			lastEffect = phase
		}
		t.eachBuffer(func(id driver.Buffer) { lastUse[id] = max(lastUse[id], phase) })
		for _, id := range t.writes {
			lastWrite[id] = phase
		}
		for len(phases) <= phase {
			phases = append(phases, nil)
		}
		phases[phase] = append(phases[phase], t)
	}
	return slices.DeleteFunc(phases, func(phase []task) bool { return len(phase) == 0 })
}

func latest(phases []int, ids []driver.Buffer) (phase int) {
	for _, id := range ids {
		if id != driver.None {
			phase = max(phase, phases[id])
		}
	}
	return phase
}

// staysInOrder reports whether it shows when a task runs, among others of that sort.
func (b *builder) staysInOrder(t task) bool {
	return t.host != nil && (b.executable.CheckNumerics || b.executable.Registry.Lookup(t.op.Name).Traits.Has(op.SideEffect|op.Random|op.Communicates))
}

// light reports whether the CPU does a step in less time than it takes to send its operands anywhere.
func (b *builder) light(t task) bool {
	if slices.ContainsFunc(t.reads, func(id driver.Buffer) bool { return b.buffers[id].resident }) {
		return false
	}
	switch s := t.step.(type) {
	case *driver.Update: // a larger tensor may be a KV cache, which must not leave the device
		return b.buffers[s.X].size <= smallValue
	case *driver.Copy, *driver.Cast, *driver.Gather, *driver.Take, *driver.Compare, *driver.Integer, *driver.Where, *driver.TopK:
		return true
	}
	return false
}

// ordersTies reports whether a step's result depends on the order of equal values, which is Paddle's only on the CPU.
func ordersTies(t task) bool {
	_, is := t.step.(*driver.TopK)
	return is
}

// takeBack gives the CPU steps that are not worth a cut.
func (b *builder) takeBack(phase []task) error {
	for _, t := range phase {
		if err := b.prepare(t); err != nil {
			return err
		}
	}
	return nil
}

// addBatch joins tasks. A buffer that was written before goes in even if they only write it: they may write a part.
// OnHost marks the buffers that the CPU is the last to use.
func (b *builder) addBatch(members []task, written, onHost []bool, usedLater func(driver.Buffer) bool) error {
	work := &driver.Batch{Places: map[driver.Buffer]driver.Place{}}
	joined := &batch{members: members, bound: b.bindValues(work, members, usedLater)}
	isBound := func(id driver.Buffer) bool { _, found := work.Bound[id]; return found }
	leaving := map[driver.Buffer]bool{}
	for _, t := range members {
		work.Steps = append(work.Steps, inPlace(t.step, isBound))
		t.eachBuffer(func(id driver.Buffer) {
			if _, seen := work.Places[id]; seen || id == driver.None || b.weight(id) != nil || isBound(id) {
				return
			}
			local := b.buffers[id]
			work.Places[id] = driver.Place{Size: local.size}
			if written[id] || local.storage == constant || local.storage == imported {
				work.Inputs = append(work.Inputs, id)
			}
		})
		for _, id := range t.writes {
			out := b.buffers[id]
			if id != driver.None && (usedLater(id) || out.storage == exported) && !leaving[id] && !isBound(id) {
				work.Outputs, leaving[id] = append(work.Outputs, id), true
				joined.stays = append(joined.stays, out.storage == exported && out.size > smallValue && !onHost[id])
			}
		}
	}
	layOutBatch(work, members)
	loaded, err := b.device.Load(work, b.weight)
	if err != nil {
		return err
	}
	b.deviceArena = max(b.deviceArena, loaded.Arena())
	joined.BatchTask, joined.inputs, joined.outputs = loaded, work.Inputs, work.Outputs
	reads := slices.AppendSeq(slices.Clone(work.Inputs), maps.Keys(work.Bound))
	b.tasks = append(b.tasks, task{op: members[0].op, batch: joined, reads: reads, writes: work.Outputs})
	return nil
}

// layOutBatch gives a batch's places their offsets in its arena. It numbers their buffers anew, so that the time
// does not depend on the size of the plan.
func layOutBatch(work *driver.Batch, members []task) {
	remote := []buffer{driver.None: {storage: constant}}
	numbers := map[driver.Buffer]driver.Buffer{} // None for what has no place
	for id, place := range work.Places {
		numbers[id] = driver.Buffer(len(remote))
		remote = append(remote, buffer{size: roundUp(place.Size, driver.BatchAlignment)})
	}
	tasks := slices.Concat([]task{{writes: work.Inputs}}, members, []task{{reads: work.Outputs}})
	work.Arena = layOut(remote, renumbered(tasks, func(id driver.Buffer) driver.Buffer { return numbers[id] }))
	for id, place := range work.Places {
		work.Places[id] = driver.Place{Offset: remote[numbers[id]].offset, Size: place.Size}
	}
}
