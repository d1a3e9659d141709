package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// builder gathers the buffers and tasks of a plan. It is the driver.Allocator that device kernels see.
type builder struct {
	*plan
	executable *Executable
	held       map[*tensor.Tensor]driver.Buffer
	// device is nil for a plan that runs only once, which would not repay it.
	device driver.DeviceSession
	// inRegion says that the plan may run many times in one run.
	inRegion bool
}

func newBuilder(e *Executable) *builder {
	return &builder{plan: &plan{buffers: []buffer{driver.None: {storage: constant}}}, executable: e, held: map[*tensor.Tensor]driver.Buffer{}}
}

func (b *builder) add(buf buffer) driver.Buffer {
	b.buffers = append(b.buffers, buf)
	return driver.Buffer(len(b.buffers) - 1)
}

// Temp implements driver.Allocator.
func (b *builder) Temp(size int) driver.Buffer { return b.add(buffer{size: size}) }

// Constant implements driver.Allocator.
func (b *builder) Constant(t *tensor.Tensor) driver.Buffer {
	if b.held[t] == driver.None {
		weight, _ := b.executable.Weights.Find(t)
		b.held[t] = b.add(buffer{storage: constant, size: len(t.Bytes()), contents: t, weight: weight})
	}
	return b.held[t]
}

// materialize gives a buffer to each of a value's tensors that has none.
func (b *builder) materialize(value binding) error {
	for i, leaf := range value.typ.Tensors() {
		if value.buffers[i] != driver.None {
			continue
		}
		contents := op.DatumOf(leaf).Tensor
		if contents == nil {
			return errors.New("it reads a result that its op does not compute")
		}
		value.buffers[i] = b.Constant(contents)
	}
	return nil
}

// allocate binds a value of known shape to new temporaries.
func (b *builder) allocate(t ir.Type) (binding, error) {
	value := unbound(t)
	for i, leaf := range t.Tensors() {
		size, err := leaf.Shape.Bytes(leaf.DType)
		if err != nil {
			return binding{}, err
		}
		value.buffers[i] = b.Temp(size)
	}
	return value, nil
}

// declined reports whether a device kernel leaves the op to the next kernel.
func declined(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, op.ErrNotKnown)
}

// lower adds the steps of a device kernel.
func (b *builder) lower(kernel op.Kernel, args *op.Args, operands []binding, types []ir.Type) ([]binding, error) {
	buffers := make([][]driver.Buffer, len(operands))
	for i, operand := range operands {
		buffers[i] = operand.buffers
	}
	steps, written, err := lowering.Run(kernel, b, args, buffers, types)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := b.emit(args.Op, step); err != nil {
			return nil, err
		}
	}
	results := make([]binding, len(types))
	for i, t := range types {
		results[i] = unbound(t)
		copy(results[i].buffers, written[i])
	}
	return results, nil
}

func (b *builder) emit(source *ir.Op, step driver.Step) error {
	if b.widenWeight(step) {
		return nil
	}
	reads, writes := step.Buffers()
	t := task{op: source, step: step, reads: reads, writes: writes}
	if t.offloaded = b.offloads(&t); t.offloaded {
		b.tasks = append(b.tasks, t)
		return nil
	}
	return b.prepare(t)
}

// prepare adds a step's task, for the device.
func (b *builder) prepare(t task) error {
	prepared, err := b.executable.Backend.Prepare(t.step, b.weight)
	if err != nil {
		return fmt.Errorf("%s: %v", t.step.Describe(), err) //nolint:errorlint // a device's refusal is no kernel's decline
	}
	t.device, t.offloaded = prepared, false
	b.tasks = append(b.tasks, t)
	b.scratch = max(b.scratch, prepared.Scratch())
	return nil
}

// call adds a call of a host kernel whose results' shapes are known.
func (b *builder) call(kernel op.Kernel, args *op.Args, operands []binding, types []ir.Type) ([]binding, error) {
	results := make([]binding, len(types))
	for i, t := range types {
		var err error
		if results[i], err = b.allocate(t.Bare()); err != nil {
			return nil, err
		}
		results[i].typ.LoD = t.LoD
	}
	if args.Schema.Traits.Has(op.Communicates) {
		b.tasks = append(b.tasks, communication(kernel, args, operands, results, types))
		return results, nil
	}
	writes := buffersOf(results)
	b.tasks = append(b.tasks, task{op: args.Op, reads: buffersOf(operands), writes: writes, host: func(r *run) error {
		for _, id := range writes {
			clear(r.frame.Memory[id])
		}
		return kernel.Run(&runtime{run: r}, *args, r.viewAll(operands), types, r.viewAll(results))
	}})
	return results, nil
}

// export makes a value's memory outlive the plan and, if it is fetched, the run.
func (b *builder) export(value binding, fetched bool) {
	for _, id := range value.buffers {
		b.pin(id)
		buf := &b.buffers[id]
		if buf.storage != inArena {
			continue
		}
		if buf.storage, buf.fetched = exported, fetched; fetched {
			b.exported += buf.size
		} else {
			b.exported += sizeClass(buf.size)
		}
	}
}

func (b *builder) finish() (*plan, error) {
	b.dropUnread()
	if err := b.offload(); err != nil {
		return nil, err
	}
	b.pinUnpacked()
	b.awaitBackground()
	b.overwriteImports()
	b.arena = layOutOverwriting(b.buffers, b.tasks)
	return b.plan, nil
}

// dropUnread removes the steps whose results nothing reads, as when only a tensor's shape was wanted.
func (b *builder) dropUnread() {
	read := make([]bool, len(b.buffers))
	needed := func(id driver.Buffer) bool {
		return id != driver.None && (read[id] || b.buffers[id].storage == exported)
	}
	kept := len(b.tasks)
	for _, t := range slices.Backward(b.tasks) {
		if t.host == nil && !slices.ContainsFunc(t.writes, needed) {
			continue
		}
		for _, id := range t.reads {
			read[id] = true
		}
		kept--
		b.tasks[kept] = t
	}
	b.tasks = b.tasks[kept:]
}

func buffersOf(values []binding) []driver.Buffer {
	var all []driver.Buffer
	for _, value := range values {
		all = append(all, value.buffers...)
	}
	return all
}
