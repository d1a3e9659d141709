package shader

import (
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Weight is a constant as a shader reads it.
type Weight struct {
	driver.Weight
	// packing is zero unless it is a filter.
	packing packing
}

// Layout tells this form of the weight on a device from any other.
func (w Weight) Layout(device any) any { return [2]any{device, w.packing} }

// Size returns the number of its bytes.
func (w Weight) Size() int {
	if w.packing == (packing{}) {
		return w.Len() * w.DType().Size()
	}
	return w.packing.len() * w.DType().Size()
}

// Pack writes its bytes, given those of its elements.
func (w Weight) Pack(packed, elements []byte) {
	w.eachRun(func(from, to, size int) { copy(packed[to:], elements[from:from+size]) })
}

// Unpack is the inverse of Pack.
func (w Weight) Unpack(packed []byte) *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(w.DType(), w.Len()))
	w.eachRun(func(from, to, size int) { copy(t.Bytes()[from:], packed[to:to+size]) })
	return t
}

// eachRun visits the runs of bytes that packing keeps together, with their offsets before and after it.
func (w Weight) eachRun(visit func(from, to, size int)) {
	if w.packing == (packing{}) {
		visit(0, 0, w.Size())
		return
	}
	shape, from, to := w.packing.views()
	size := w.DType().Size()
	for tap := range shape[0] {
		for input := range shape[1] {
			for group := range shape[2] {
				for output := range shape[3] {
					visit(size*(tap*from[0]+input*from[1]+group*from[2]+output*from[3]), size*(tap*to[0]+input*to[1]+group*to[2]+output), size)
				}
			}
		}
	}
}

// packing turns a filter from Paddle's layout to that of window.glsl, in which neighbouring threads read neighbouring weights.
type packing struct {
	// inputs and outputs count the channels of one group.
	taps, inputs, groups, outputs int
	transposed                    bool
}

func (k packing) pitch() int { return roundUp(k.groups*k.outputs, 4) }

func (k packing) len() int { return k.taps * k.inputs * k.pitch() }

// views returns the packed filter's dimensions, and their strides before and after packing.
func (k packing) views() (shape tensor.Shape, from, to []int) {
	input, output := k.taps, k.inputs*k.taps
	if k.transposed {
		input, output = k.outputs*k.taps, k.taps
	}
	shape = tensor.Shape{k.taps, k.inputs, k.groups, k.outputs}
	return shape, []int{1, input, k.inputs * k.outputs * k.taps, output}, []int{k.inputs * k.pitch(), k.pitch(), k.outputs, 1}
}

// packedFilter returns the buffer of a packed filter. A constant one is packed as it goes up, and any other in each run.
func (p *Program) packedFilter(s *driver.Conv) driver.Buffer {
	k := packing{s.Size.Len(), s.InChannels / s.Groups, s.Groups, s.OutChannels / s.Groups, s.Transposed}
	if filter := p.constants(s.Filter); filter != nil {
		return p.addForm(Weight{filter, k})
	}
	shape, from, to := k.views()
	p.reserve(ScratchA, k.len())
	p.copy(&driver.Copy{DType: s.DType, Shape: shape, From: driver.View{Buffer: s.Filter, Strides: from}, To: driver.View{Buffer: ScratchA, Strides: to}})
	return ScratchA
}

// addForm returns a buffer of the program's own for a weight.
func (p *Program) addForm(w Weight) driver.Buffer {
	id := firstForm - driver.Buffer(len(p.Weights))
	p.Weights[id] = w
	return id
}

// storages holds the values by which stored.glsl knows the dtypes that it widens.
var storages = map[tensor.DType]int{tensor.Float16: 1, tensor.BFloat16: 2, tensor.Int8: 3}

// asStored serves an operand that is declared by stored.glsl. If the step reads a narrow weight as float32,
// it returns a buffer in which that stays narrow. It also returns the storage.
func (p *Program) asStored(id driver.Buffer) (_ driver.Buffer, storage int) {
	var w Weight
	if id > driver.None {
		w.Weight = p.constants(id)
	} else {
		w = p.Weights[id]
	}
	if w.Weight == nil || w.DType() != tensor.Float32 || storages[w.Stored().DType()] == 0 {
		return id, 0
	}
	w.Weight = w.Stored()
	if id > driver.None {
		id = p.addForm(w)
	}
	p.Weights[id] = w
	return id, storages[w.DType()]
}
