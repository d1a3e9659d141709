package cpu

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// castLength is the number of elements that are converted at once, in L1.
const castLength = 1024

// A caster passes blocks through a pair of recycled tensors, since wrapping the frame's memory would allocate.
type caster struct {
	driver.Cast
	block int
	pairs sync.Pool
}

type castPair struct{ from, to *tensor.Tensor }

func (d *Backend) prepareCast(step *driver.Cast) (driver.Task, error) {
	if step.From.Size() == 0 || step.To.Size() == 0 {
		return nil, fmt.Errorf("the CPU cannot run the step %s", step.Describe())
	}
	if convert := d.conversion(step.From, step.To); convert != nil {
		from, to := step.From.Size(), step.To.Size()
		return d.newTask(0, 0, inParts(step.Len, 1, func(frame *driver.Frame, _ []byte, first, end int) {
			convert(frame.Memory[step.Out][first*to:end*to], frame.Memory[step.X][first*from:end*from])
		})), nil
	}
	c := &caster{Cast: *step, block: max(1, min(step.Len, castLength))}
	c.pairs.New = func() any {
		return &castPair{tensor.Must(tensor.Zeros(c.From, c.block)), tensor.Must(tensor.Zeros(c.To, c.block))}
	}
	return d.newTask(0, 0, inParts(ceilDiv(step.Len, c.block), c.block, c.run)), nil
}

// conversion returns the loop for a common cast, which gives the bits of [tensor.Tensor.As], or else nil.
func (d *Backend) conversion(from, to tensor.DType) func(out, x []byte) {
	type pair = [2]tensor.DType
	vectorized := func(conversion kernel.Conversion) func(out, x []byte) {
		return func(out, x []byte) { d.set.Convert(conversion, out, x) }
	}
	switch (pair{from, to}) {
	case pair{tensor.Bool, tensor.Float32}, pair{tensor.Int8, tensor.Float32}:
		return vectorized(kernel.FromInt8)
	case pair{tensor.Uint8, tensor.Float32}:
		return vectorized(kernel.FromUint8)
	case pair{tensor.Int32, tensor.Float32}:
		return vectorized(kernel.FromInt32)
	case pair{tensor.Float32, tensor.Int32}:
		return vectorized(kernel.ToInt32)
	case pair{tensor.Float32, tensor.Int64}:
		return overBytes(kernel.Truncate[int64])
	case pair{tensor.Int64, tensor.Float32}:
		return overBytes(kernel.Cast[float32, int64])
	case pair{tensor.Int64, tensor.Int32}:
		return overBytes(kernel.Cast[int32, int64])
	case pair{tensor.Int32, tensor.Int64}:
		return overBytes(kernel.Cast[int64, int32])
	case pair{tensor.Bool, tensor.Int64}:
		return overBytes(kernel.Cast[int64, uint8])
	case pair{tensor.Float32, tensor.Bool}:
		return notZero[float32](d.set)
	case pair{tensor.Int32, tensor.Bool}:
		return notZero[int32](d.set)
	case pair{tensor.Int64, tensor.Bool}:
		return notZero[int64](d.set)
	case pair{tensor.Float32, tensor.Float64}:
		return overBytes(kernel.Cast[float64, float32])
	case pair{tensor.Float64, tensor.Float32}:
		return overBytes(kernel.Cast[float32, float64])
	}
	return halfConversions[pair{from, to}]
}

func overBytes[D, S any](convert func([]D, []S)) func(out, x []byte) {
	return func(out, x []byte) { convert(elements[D](out), elements[S](x)) }
}

var zeroBytes = make([]byte, castLength*sizeOf[int64]())

func notZero[T float32 | int32 | int64](set kernel.Set) func(out, x []byte) {
	return func(out, x []byte) {
		for truths := range slices.Chunk(elements[bool](out), castLength) {
			kernel.Compare[T](set, [3]bool{true, false, true}, truths, x, zeroBytes)
			x = x[len(truths)*sizeOf[T]():]
		}
	}
}

func (c *caster) run(frame *driver.Frame, _ []byte, first, end int) {
	pair, _ := c.pairs.Get().(*castPair)
	defer c.pairs.Put(pair)
	x, out := frame.Memory[c.X], frame.Memory[c.Out][:c.Len*c.To.Size()]
	for at := first * c.block; at < end*c.block; at += c.block {
		copy(pair.from.Bytes(), x[at*c.From.Size():])
		_ = pair.to.CopyFrom(pair.from) // Their lengths are equal.
		copy(out[at*c.To.Size():], pair.to.Bytes())
	}
}
