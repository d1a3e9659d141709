package signal

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// frame turns the last axis into [frame_length, frames], or the first into [frames, frame_length].
var frame = declare.Op{
	Signature: "frame(Tensor x, int frame_length, int hop_length, int axis = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "frame"}},
	InferMeta: inferFrame,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Numbers, lowerFrame)},
	Gradient:  adjoint.Picking,
}

// overlapAdd takes frames as frame gives them, and adds them where they overlap.
var overlapAdd = declare.Op{
	Signature: "overlap_add(Tensor x, int hop_length, int axis = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "overlap_add"}},
	InferMeta: inferOverlapAdd,
	Kernels: []op.Kernel{
		op.OnHost(tensor.Ints, addFrames[int64]),
		op.OnHost(tensor.Only(tensor.Float32), addFrames[float32]),
		op.OnHost(tensor.Floats, addFrames[float64]),
		op.OnHost(tensor.Complexes, addFrames[complex128]),
	},
	Gradient: gradOverlapAdd,
}

func wantFraming(m *op.Meta, leastRank int) error {
	if axis := m.Int("axis"); axis != 0 && axis != -1 {
		return fmt.Errorf("axis is %d, want 0 or -1", axis)
	}
	if x := m.Shape("x"); len(x) < leastRank {
		return fmt.Errorf("x has the shape %v, want a rank of at least %d", x, leastRank)
	}
	return nil
}

func countFrames(samples, length, hop int) (int, error) {
	switch {
	case length <= 0 || hop <= 0:
		return 0, fmt.Errorf("frames have the length %d and lie %d apart, want positive numbers", length, hop)
	case samples == tensor.Unknown:
		return tensor.Unknown, nil
	case samples < length:
		return 0, fmt.Errorf("x has %d samples, want at least the %d of a frame", samples, length)
	}
	return 1 + (samples-length)/hop, nil
}

func inferFrame(m *op.Meta) error {
	if err := wantFraming(m, 1); err != nil {
		return err
	}
	x, length, hop := m.Shape("x"), m.Int("frame_length"), m.Int("hop_length")
	if m.Int("axis") == 0 {
		frames, err := countFrames(x[0], length, hop)
		m.Set("out", m.DType("x"), slices.Concat(tensor.Shape{frames, length}, x[1:]))
		return err
	}
	frames, err := countFrames(x[len(x)-1], length, hop)
	m.Set("out", m.DType("x"), slices.Concat(x[:len(x)-1], tensor.Shape{length, frames}))
	return err
}

func lowerFrame(l *lowering.Call) error {
	x, out := l.In("x"), l.ResultType("out").Shape
	strided.Yield(l, "out", x, framesOf(l.Args, strided.Of(x), out))
	return nil
}

// framesOf returns the frames of a signal, which have the given shape.
func framesOf(in *op.Args, signal strided.Window, frames tensor.Shape) strided.Window {
	hop, last := in.Int("hop_length"), len(signal.Shape)-1
	if in.Int("axis") == 0 {
		return signal.Narrow(0, 0, frames[1]).Insert(0, frames[0], hop*signal.Strides[0])
	}
	return signal.Narrow(last, 0, frames[last]).Insert(last+1, frames[last+1], hop*signal.Strides[last])
}

func inferOverlapAdd(m *op.Meta) error {
	if err := wantFraming(m, 2); err != nil {
		return err
	}
	x, hop := m.Shape("x"), m.Int("hop_length")
	if hop <= 0 {
		return fmt.Errorf("hop_length is %d, want a positive number", hop)
	}
	at, length, frames := len(x)-2, x[len(x)-2], x[len(x)-1]
	if m.Int("axis") == 0 {
		at, length, frames = 0, x[1], x[0]
	}
	samples := infermeta.Sum(infermeta.Product(frames-1, hop), length)
	if frames == 0 && length >= 0 {
		samples = max(length-hop, 0)
	}
	m.Set("out", m.DType("x"), slices.Replace(slices.Clone(x), at, at+2, samples))
	return nil
}

// addFrames goes through x in runs, which are whole frames for the axis 0, and else one sample of every frame.
func addFrames[T int64 | float32 | float64 | complex128](c *op.Call) error {
	x, out, shape, hop := op.In[T](c, "x"), op.Out[T](c, "out"), c.Shape("x"), c.Int("hop_length")
	if len(x) == 0 {
		return nil
	}
	runs, length, runStep, step := shape[len(shape)-2], shape[len(shape)-1], 1, hop
	if c.Int("axis") == 0 {
		runs, length, runStep, step = shape[0], shape[1:].Len(), hop*shape[2:].Len(), 1
	}
	samples := len(out) / (len(x) / (runs * length))
	for run := range len(x) / length {
		sums := out[run/runs*samples+run%runs*runStep:]
		for i, value := range x[run*length:][:length] {
			sums[i*step] += value
		}
	}
	return nil
}

var gradOverlapAdd = adjoint.Of(func(r adjoint.Rule) {
	x, axis := r.In("x"), r.Int("axis")
	length := x.Value.Type.Shape[1]
	if axis != 0 {
		length = x.Value.Type.Shape[x.Rank()-2]
	}
	if length < 0 {
		r.Refuse("for frames of unknown length")
	}
	r.Give("x", r.D("out").Apply("frame", length, r.Int("hop_length"), axis).Reshape(x.Shape()))
})
