package signal

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var stft = declare.Op{
	Signature: "stft(Tensor x, Tensor window, int n_fft, int hop_length, bool normalized, bool onesided) -> out",
	Legacy:    []declare.Legacy{{Type: "stft"}},
	InferMeta: inferSTFT,
	Kernels:   []op.Kernel{op.OnHost(tensor.Floats, runSTFT)},
}

func inferSTFT(m *op.Meta) error {
	length := m.Int("n_fft")
	if err := cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantShape(m, "window", length)); err != nil {
		return err
	}
	x := m.Shape("x")
	frames, err := countFrames(x[1], length, m.Int("hop_length"))
	m.Set("out", infermeta.ComplexOf(m.DType("x")), tensor.Shape{x[0], frequencies(m, length), frames})
	return err
}

func runSTFT(c *op.Call) error {
	length, normalization := c.Int("n_fft"), scaleBackward
	if c.Bool("normalized") {
		normalization = scaleBoth
	}
	frames := c.Eval("frame", c.Tensor("x"), length, c.Int("hop_length"))
	window := tensor.Must(c.Tensor("window").As(frames.DType()).Reshape(length, 1))
	c.Set("out", c.Eval("fft_r2c", c.Eval("multiply", frames, window), []int{1}, normalization, true, c.Bool("onesided")))
	return nil
}
