// Package driver is the seam between the compiler and the hardware: heavy ops lower to a closed set of
// plain-data steps, and a Backend runs those without knowing any op.
package driver

import (
	"context"

	"github.com/pir/pir/core/tensor"
)

// Buffer names a piece of memory in a plan.
type Buffer int32

// None is the Buffer of an absent optional operand.
const None Buffer = 0

// View addresses elements of a buffer: the one at index i is at Offset + Σ i[d]·Strides[d].
// Both count elements, not bytes. A stride of 0 repeats an element; a negative one runs backwards.
type View struct {
	Buffer  Buffer
	Offset  int
	Strides []int
}

// Dense returns the row-major view of a whole buffer.
func Dense(buffer Buffer, shape tensor.Shape) View {
	return View{Buffer: buffer, Strides: shape.Strides()}
}

// Broadcast returns the view that repeats a dense buffer of the given shape over a larger rank,
// with their last dimensions aligned.
func Broadcast(buffer Buffer, shape tensor.Shape, rank int) View {
	strides := make([]int, rank)
	for i, stride := range shape.Strides() {
		if shape[i] != 1 {
			strides[rank-len(shape)+i] = stride
		}
	}
	return View{Buffer: buffer, Strides: strides}
}

// Step is one piece of work: a pointer to one of the structs of this package.
// A step overwrites what it writes, and but for an [Overwriter] that does not overlap what it reads. Any extent may be zero.
type Step interface {
	// Buffers lists what the step reads and what it writes. The lists may hold None.
	Buffers() (reads, writes []Buffer)
	// Describe names the kind of step and its sizes, for a profile.
	Describe() string
	// FLOPs counts the arithmetic, with a multiply-add as two.
	FLOPs() int64
}

// Backend turns steps into tasks. It is safe for concurrent use.
type Backend interface {
	// Prepare is called for each step of each plan, so all but the first call for a constant must be cheap.
	Prepare(step Step, constants Constants) (Task, error)
}

// Task is a step that is ready to run. Several frames may run one task at once.
type Task interface {
	// Scratch returns the bytes of working memory that Run needs, for all its threads together.
	Scratch() int
	// Run does the work. It looks at the frame's context every few milliseconds and returns its error.
	Run(frame *Frame) error
}

// Overwriter is a [Task] that may be given the memory of an operand for its result.
type Overwriter interface {
	// Overwrites returns that result, and the operands of which any one may share its memory.
	Overwrites() (out Buffer, operands []Buffer)
}

// Frame is the memory of one run.
type Frame struct {
	Context context.Context
	// Memory holds each Buffer's bytes, aligned for its type. Nothing past their end may be touched.
	Memory [][]byte
	// Scratch is aligned to 64 bytes, and holds whatever the last task left there.
	Scratch []byte
}
