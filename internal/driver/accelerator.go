package driver

import "time"

// Accelerator is a device with memory of its own. It takes whole batches of steps, and leaves the rest to a
// [Device]. One serves one session, whose weights it keeps, and is safe for concurrent use.
type Accelerator interface {
	// Name is how a profile marks its work.
	Name() string
	// Supports reports whether a batch may hold a step, none of whose buffers has more than largest bytes.
	Supports(step Step, largest int) bool
	// Load readies a batch. Its task needs no scratch, and uses only the Inputs and Outputs of a frame.
	Load(batch *Batch, constants Constants) (BatchTask, error)
}

// BatchAlignment divides the offsets of a batch. No GPU asks for more.
const BatchAlignment = 256

// Batch is steps that run in order on an [Accelerator].
type Batch struct {
	Steps []Step
	// Inputs are copied from the frame before the first step, and Outputs to it after the last.
	Inputs, Outputs []Buffer
	// Places says where each buffer that is not among the Constants lies in an arena of that many bytes.
	Places map[Buffer]Place
	Arena  int
}

// Place is a range of bytes.
type Place struct{ Offset, Size int }

// BatchTask is a batch that is ready to run.
type BatchTask interface {
	Task
	// Profile is Run that also returns the time of each step, by the accelerator's clock.
	Profile(frame *Frame) ([]time.Duration, error)
}
