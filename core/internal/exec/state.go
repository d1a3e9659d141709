package exec

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/driver"
)

// A value that one plan leaves to another stays on the device, and its host memory is only a mirror until the CPU
// reads it. That is how a loop keeps its state there.

const (
	// smallValue is the most bytes that cost less to send with a batch than to keep apart, as counters and conditions do.
	smallValue = 1 << 10
	// largestElement is the size of a complex128.
	largestElement = 16
)

// boundValue is an import that a batch uses in its remote, with no copy in the arena.
type boundValue struct {
	in driver.Buffer
	// out, unless it is None, is the export that the batch makes of it in place.
	out driver.Buffer
}

// bindValues returns the values that a batch uses in place, and gives their buffers numbers in work.Bound.
// They are the tensors that it updates, such as a KV cache, and those that outlive an iteration of its loop.
func (b *builder) bindValues(work *driver.Batch, members []task, usedLater func(driver.Buffer) bool) (values []boundValue) {
	work.Bound = map[driver.Buffer]int{}
	spent := b.spentImports()
	for _, versions := range b.updateChains(members, spent, usedLater) {
		in, out := versions[0], versions[len(versions)-1]
		if result := &b.buffers[out]; result.storage == exported && !result.fetched && result.size > 0 {
			result.over, b.overwrites = in, append(b.overwrites, out)
			for _, id := range versions {
				work.Bound[id] = len(values)
			}
			values = append(values, boundValue{in, out})
		}
	}
	for _, t := range members {
		for _, id := range t.reads {
			_, isBound := work.Bound[id]
			if buf := &b.buffers[id]; b.inRegion && buf.storage == imported && buf.size > smallValue && !spent[id] && !isBound {
				work.Bound[id], values = len(values), append(values, boundValue{in: id})
			}
		}
	}
	return values
}

// updateChains lists spent imports, each followed by the results of the updates that may take its memory in turn.
func (b *builder) updateChains(members []task, spent []bool, usedLater func(driver.Buffer) bool) (chains [][]driver.Buffer) {
	lastMember, endsChain := map[driver.Buffer]int{}, map[driver.Buffer]int{}
	for i, t := range members {
		t.eachBuffer(func(id driver.Buffer) { lastMember[id] = i })
	}
	for i, t := range members {
		update, ok := t.step.(*driver.Update)
		if !ok || lastMember[update.X] != i || usedLater(update.X) || slices.Contains(t.reads[1:], update.X) {
			continue
		}
		x, out := update.X, update.Patch.To.Buffer
		if chain, found := endsChain[x]; found && b.buffers[x].storage == inArena {
			endsChain[out], chains[chain] = chain, append(chains[chain], out)
		} else if spent[x] {
			endsChain[out], chains = len(chains), append(chains, []driver.Buffer{x, out})
		}
	}
	return chains
}

// inPlace spares an update the copy of its tensor, if its result is bound to the same remote.
func inPlace(step driver.Step, isBound func(driver.Buffer) bool) driver.Step {
	update, ok := step.(*driver.Update)
	if !ok || !isBound(update.Patch.To.Buffer) {
		return step
	}
	patch := *update
	patch.X = patch.Patch.To.Buffer
	return &patch
}

// remoteOf returns the remote in which a batch finds a value. One to update is a copy, unless the run's only
// reference to the value is the plan's. The caller frees a temporary one.
func (r *run) remoteOf(p *plan, value boundValue, user *ir.Op) (remote driver.Remote, temporary bool, err error) {
	in, memory := r.frame.Memory[value.in], r.frame.Memory[cmp.Or(value.out, value.in)]
	updates, resident := value.out != driver.None, r.residentOf(in)
	switch {
	case resident == nil:
		defer r.reportCopy(user, "upload", in, r.observe.start())
		remote, err = r.Device.Upload(r.frame.Context, in)
	case &in[0] != &memory[0]:
		remote, err = resident.remote.Clone(r.frame.Context)
	default:
		if updates {
			resident.filled = false
		}
		return resident.remote, false, nil
	}
	// Only a slab tells the run when its value dies.
	mortal := r.slabOf(in) == nil && !p.buffers[value.in].invariant
	if temporary = !updates && (mortal || r.residentAt(in) != nil); err == nil && !temporary {
		r.adopt(&Resident{remote: remote, memory: memory, filled: !updates})
	}
	return remote, temporary, err
}

func (r *run) reportCopy(user *ir.Op, name cut, memory []byte, started time.Time) {
	if r.observe != nil {
		r.observe(Event{Op: user, Step: name, Device: r.Device.Name(), Bytes: int64(len(memory)), Time: time.Since(started)})
	}
}

// handsOn reports whether a node reads no more of its operands, and of what its regions yield, than a condition.
func (r *run) handsOn(n *node) bool {
	return !r.CheckNumerics && (n.loops() || n.op.Name == control.IfOp && !slices.ContainsFunc(n.op.Results(), isArray))
}

// fillValues readies for a node's kernel the values of some registers, or else only those of one element.
// The tensors in an array were filled as they went in.
func (r *run) fillValues(n *node, registers []register, onlyScalars bool) (err error) {
	if r.Device == nil {
		return nil
	}
	for _, reg := range registers {
		if r.kinds[reg] == ir.TensorArray {
			continue
		}
		eachMemory(r.values[reg].Datum, func(memory []byte) {
			if err == nil && (!onlyScalars || len(memory) <= largestElement) {
				err = r.fill(memory, n.op)
			}
		})
	}
	return err
}

// isAway reports whether some of a register's value is only on the device.
func (r *run) isAway(reg register) (away bool) {
	if r.kinds[reg] != ir.TensorArray {
		eachMemory(r.values[reg].Datum, func(memory []byte) { away = away || r.away(memory) })
	}
	return away
}

// prefersDevice reports whether a register's value is only on the device or, in a region, has been sent there too.
// State that began on the host thus moves to where the heavy steps read it.
func (r *run) prefersDevice(reg register, inRegion bool) bool {
	t := r.values[reg].Tensor
	return r.Device != nil && (r.isAway(reg) || inRegion && t != nil && !r.body.owns(reg) && r.residentOf(t.Bytes()) != nil)
}

// errOnHost leaves a node to [run.eval].
var errOnHost = errors.New("not for the device")

// evalOnDevice runs a node that no plan can hold, such as one that grows a KV cache or slices it, in a batch of its
// own. It declines unless an operand is on the device and comes of a region: any other need come down only once.
func (r *run) evalOnDevice(n *node) ([]op.Datum, error) {
	if r.Device == nil || !plannable(n) || all(n.operands, func(reg register) bool { return r.body.owns(reg) || !r.isAway(reg) }) {
		return nil, errOnHost
	}
	if err := r.fillValues(n, n.operands, true); err != nil {
		return nil, err
	}
	b, data := newBuilder(r.Executable), mapped(n.operands, r.read)
	b.device = r.Device
	operands := mapped(operandTypes(n.op, data), unbound)
	for i, operand := range operands {
		if err := b.materialize(operand); err != nil {
			return nil, err
		}
		if r.isAway(n.operands[i]) {
			operands[i].typ = withoutContents(operand.typ)
			b.preferDevice(operand)
		}
	}
	args := n.schema.Args(n.op, mapped(operands, func(value binding) ir.Type { return value.typ }))
	resultTypes, err := args.Infer(r.Registry)
	if err != nil || args.WantedContents() || !all(resultTypes, sized) {
		return nil, errOnHost
	}
	kernels, _ := args.Kernels(op.Device, resultTypes)
	for _, kernel := range kernels {
		if results, err := b.lower(kernel, args, operands, resultTypes); err == nil {
			return r.runOnce(b, results)
		}
	}
	return nil, errOnHost
}

// preferDevice keeps even the light steps that read a value on the device, since the value is there.
func (b *builder) preferDevice(value binding) {
	for _, id := range value.buffers {
		b.buffers[id].resident = id != driver.None
	}
}
