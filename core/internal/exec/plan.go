package exec

import (
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// plan is a stretch of a block, ready to run on operands of fixed shapes. It never changes once it is made.
type plan struct {
	buffers []buffer
	tasks   []task
	// The bytes that the plan needs: in the arena for buffers and for its tasks' own use, and for what it exports.
	arena, scratch, exported int
	// deviceArena is what its largest batch needs of a device's memory.
	deviceArena int

	// operands holds the types that it was made for, which keeps alive the tensors whose addresses are in its key.
	operands []ir.Type
	// end is the node before which the plan stops.
	end int
	// first and last say that a run starts or ends with the plan.
	first, last bool
	imports     []port
	exports     []port
	// overwrites lists the buffers that have one to lie over.
	overwrites []driver.Buffer
	// dead lists the block's registers that held a value before the plan and are not read after it.
	dead []register
}

// storage is where a buffer's memory comes from.
type storage uint8

const (
	inArena  storage = iota
	constant         // a tensor that the plan holds
	imported         // a tensor of an earlier plan, or a feed
	exported         // outlives the plan
)

type buffer struct {
	storage      storage
	size, offset int
	contents     *tensor.Tensor
	// weight is set for a constant of the session. It has no contents if tasks read only its packed forms.
	weight weights.Weight
	// fetched marks an exported buffer that leaves the run too, and so is made anew each time.
	fetched bool
	// over is an imported buffer whose memory this exported one may take, if no other value is in it.
	over driver.Buffer
	// resident marks an operand that was on the device as the plan was made.
	resident bool
	// invariant marks an imported buffer that comes from outside all regions, and so is the same for a whole run.
	invariant bool
}

// binding is a value in a plan: its type, and a buffer for each of its tensors.
// A tensor whose contents the type knows may have None.
type binding struct {
	typ     ir.Type
	buffers []driver.Buffer
}

// port is a value that enters or leaves a plan.
type port struct {
	register register
	binding
	// key stands for the type of a value that leaves, in the keys of the plans that read it.
	key []byte
}

// task is a prepared step, a call of a host kernel or a batch.
type task struct {
	op            *ir.Op
	step          driver.Step // nil for a host kernel
	device        driver.Task
	host          func(r *run) error
	batch         *batch
	reads, writes []driver.Buffer
	// offloaded marks a step that is not prepared, since it will join a batch.
	offloaded bool
	// communicates marks a kernel that waits for other ranks, and overlaps one of those that only starts here.
	communicates, overlaps bool
}

func (t *task) eachBuffer(visit func(driver.Buffer)) {
	for _, id := range t.reads {
		visit(id)
	}
	for _, id := range t.writes {
		visit(id)
	}
}

// unbound returns a value whose tensors have no buffers yet.
func unbound(t ir.Type) binding { return binding{t, make([]driver.Buffer, len(t.Tensors()))} }
