package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The plain loops of this file serve the types that have no micro-kernels, and are the oracle for the one that has.

// A finisher applies an epilogue to a row of sums that starts at an offset in the output.
type finisher[T kernel.Number] func(frame *driver.Frame, epilogue *driver.Epilogue, row []T, offset int)

func finishFloats[T kernel.Float](frame *driver.Frame, e *driver.Epilogue, row []T, offset int) {
	channelScale, bias, residual := buffer[T](frame, e.ChannelScale), buffer[T](frame, e.Bias), buffer[T](frame, e.Residual)
	for i, sum := range row {
		if channelScale != nil {
			sum *= channelScale[i]
		}
		if bias != nil {
			sum += bias[i]
		}
		if residual != nil {
			sum += residual[offset+i]
		}
		value := kernel.Activation(e.Activation, float64(sum))
		if e.Affine {
			value = value*e.Scale + e.Shift
		}
		row[i] = T(value)
	}
}

// batchOffset returns where a view holds the matrix that has the given row-major number in a batch.
func batchOffset(view driver.View, batch tensor.Shape, matrix int) int {
	offset := view.Offset
	for d := len(batch) - 1; d >= 0; d-- {
		offset += matrix % batch[d] * view.Strides[d]
		matrix /= batch[d]
	}
	return offset
}

func plainGEMM[T kernel.Number](d *Backend, s *driver.GEMM, finish finisher[T]) driver.Task {
	rank := len(s.Batch)
	return d.newTask(0, 0, inParts(s.Batch.Len()*s.M, s.N*(s.K+1), func(frame *driver.Frame, _ []byte, first, end int) {
		a, b, out := buffer[T](frame, s.A.Buffer), buffer[T](frame, s.B.Buffer), buffer[T](frame, s.Out.Buffer)
		for i := first; i < end; i++ {
			matrix, m := i/s.M, i%s.M
			fromA := batchOffset(s.A, s.Batch, matrix) + m*s.A.Strides[rank]
			fromB := batchOffset(s.B, s.Batch, matrix)
			to := batchOffset(s.Out, s.Batch, matrix) + m*s.Out.Strides[rank]
			row := out[to:][:s.N]
			clear(row)
			for k := range s.K {
				addScaled(row, a[fromA+k*s.A.Strides[rank+1]], b, fromB+k*s.B.Strides[rank], s.B.Strides[rank+1])
			}
			if finish != nil {
				finish(frame, &s.Epilogue, row, to)
			}
		}
	}))
}

func addScaled[T kernel.Number](sums []T, factor T, x []T, offset, stride int) {
	for i := range sums {
		sums[i] += factor * x[offset+i*stride]
	}
}

func plainConv[T kernel.Float](d *Backend, s *driver.Conv) driver.Task {
	ins, outs, taps := s.InChannels/s.Groups, s.OutChannels/s.Groups, s.Size.Len()
	if ins == 0 { // an empty filter may have any size
		taps = 0
	}
	inStride, outStride := taps, ins*taps
	if s.Transposed {
		inStride, outStride = outs*taps, taps
	}
	work := s.OutChannels * (ins*taps + 1)
	return d.newTask(0, 0, inParts(s.Batch*s.Output.Len(), work, func(frame *driver.Frame, _ []byte, first, end int) {
		x, filter, out := buffer[T](frame, s.X), buffer[T](frame, s.Filter), buffer[T](frame, s.Out)
		for pixel := first; pixel < end; pixel++ {
			row := out[pixel*s.OutChannels:][:s.OutChannels]
			clear(row)
			for tap := range taps {
				source, inside := tapSource(s, pixel, tap)
				for c := 0; inside && c < s.InChannels; c++ {
					group := c / ins
					from := group*ins*outs*taps + c%ins*inStride + tap
					addScaled(row[group*outs:][:outs], x[source*s.InChannels+c], filter, from, outStride)
				}
			}
			finishFloats(frame, &s.Epilogue, row, pixel*s.OutChannels)
		}
	}))
}

// position is the inverse of numbering an extent's positions in row-major order.
func position(extent driver.Extent, number int) driver.Extent {
	return driver.Extent{number / extent[2] / extent[1], number / extent[2] % extent[1], number % extent[2]}
}

// tapSource returns the input pixel that a tap brings to an output pixel, if there is one.
func tapSource(s *driver.Conv, pixel, tap int) (source int, inside bool) {
	o, k := position(s.Output, pixel%s.Output.Len()), position(s.Size, tap)
	source = pixel / s.Output.Len()
	for axis := range o {
		i := o[axis]*s.Stride[axis] + k[axis]*s.Dilation[axis] - s.Pad[axis]
		if s.Transposed {
			i = o[axis] + s.Pad[axis] - k[axis]*s.Dilation[axis]
			if i%s.Stride[axis] != 0 {
				return 0, false
			}
			i /= s.Stride[axis]
		}
		if i < 0 || i >= s.Input[axis] {
			return 0, false
		}
		source = source*s.Input[axis] + i
	}
	return source, true
}
