package driver

import (
	"context"
	"time"
)

// Device is an open device. Each session that uses it takes a DeviceSession of its own.
type Device interface {
	NewSession() DeviceSession
}

// DeviceSession is a device with memory of its own. It takes whole batches of steps, and leaves the rest to a
// [Backend]. One serves one session, whose weights it keeps, and is safe for concurrent use.
type DeviceSession interface {
	// Name is how a profile marks its work.
	Name() string
	// Supports reports whether a batch may hold a step, none of whose buffers has more than largest bytes.
	Supports(step Step, largest int) bool
	// Load readies a batch.
	Load(batch *Batch, constants Constants) (BatchTask, error)
	// Upload copies bytes to the device.
	Upload(ctx context.Context, contents []byte) (Remote, error)
	// Reaches reports whether its batches can read a remote.
	Reaches(remote Remote) bool
	// Close frees the memory that no other session needs. None of its tasks may run again; its remotes last.
	Close() error
}

// Remote is bytes in a device's memory, which change only as a batch writes to a buffer that is bound to them.
// It is safe for concurrent use.
type Remote interface {
	// Download copies them to memory of their size.
	Download(ctx context.Context, memory []byte) error
	// Clone copies them within the device.
	Clone(ctx context.Context) (Remote, error)
	// Free gives the memory back, without waiting. Later uses fail.
	Free()
}

// BatchAlignment divides the offsets of a batch. No GPU asks for more.
const BatchAlignment = 256

// Batch is steps that run in order on a [DeviceSession].
type Batch struct {
	Steps []Step
	// Inputs are copied in before the first step, and Outputs out after the last.
	Inputs, Outputs []Buffer
	// Bound holds the buffers that lie in a remote, each with the position of that in [Call.Bound]. Several may share one.
	Bound map[Buffer]int
	// Places says where each other buffer that is not among the Constants lies in an arena of that many bytes.
	Places map[Buffer]Place
	Arena  int
}

// Place is a range of bytes.
type Place struct{ Offset, Size int }

// BatchTask is a batch that is ready to run.
type BatchTask interface {
	// Arena returns the bytes of the device's memory that Run needs, beside the weights.
	Arena() int
	// Run does the work. It returns within milliseconds of the context's end.
	Run(ctx context.Context, call *Call) error
}

// Call is one run of a batch.
type Call struct {
	// Inputs and Outputs are in the order of the batch's.
	Inputs, Outputs []Operand
	// Bound holds the remotes that steps read and write where they lie.
	Bound []Remote
	// Times, unless it is nil, receives the time of each step by the device's clock.
	Times []time.Duration
}

// Operand is where an input of a batch comes from, or where an output goes.
type Operand struct {
	Memory []byte
	// Remote, unless it is nil, takes the place of Memory. A run that succeeds sets it for each output that Stays.
	Remote Remote
	Stays  bool
}

// StepError is the failure of one of a batch's steps.
type StepError struct {
	Step int
	Err  error
}

func (e *StepError) Error() string { return e.Err.Error() }
