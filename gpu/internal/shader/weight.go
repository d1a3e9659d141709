package shader

import (
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Weight is a constant as a shader reads it. Equal weights have the same bytes.
type Weight struct {
	tensor *tensor.Tensor
	// packing is zero unless the tensor is a filter.
	packing packing
}

// Size returns the number of its bytes.
func (w Weight) Size() int {
	if w.packing == (packing{}) {
		return len(w.tensor.Bytes())
	}
	return word * w.packing.words()
}

// Fill writes its bytes.
func (w Weight) Fill(memory []byte) {
	if w.packing == (packing{}) {
		copy(memory, w.tensor.Bytes())
		return
	}
	shape, from, to := w.packing.views()
	source := w.tensor.Bytes()
	for tap := range shape[0] {
		for input := range shape[1] {
			packed := memory[word*(tap*to[0]+input*to[1]):]
			for group := range shape[2] {
				for output := range shape[3] {
					at := word * (tap*from[0] + input*from[1] + group*from[2] + output*from[3])
					packed = packed[copy(packed, source[at:at+word]):]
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

func (k packing) words() int { return k.taps * k.inputs * k.pitch() }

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
		id := firstPacked - driver.Buffer(len(p.Weights))
		p.Weights[id] = Weight{filter, k}
		return id
	}
	shape, from, to := k.views()
	p.reserve(ScratchA, k.words())
	p.copy(&driver.Copy{DType: s.DType, Shape: shape, From: driver.View{Buffer: s.Filter, Strides: from}, To: driver.View{Buffer: ScratchA, Strides: to}})
	return ScratchA
}
