package signal

import (
	"cmp"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var stft = declare.Op{
	Signature: "stft(Tensor x, Tensor window, int n_fft, int hop_length, bool normalized, bool onesided) -> out",
	Legacy:    []declare.Legacy{{Type: "stft"}},
	InferMeta: inferSTFT,
	Decompose: decomposeSTFT,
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

var decomposeSTFT = prim.One(func(in prim.Args) prim.Term {
	normalization := scaleBackward
	if in.Bool("normalized") {
		normalization = scaleBoth
	}
	frames := in.In("x").Apply("frame", in.Int("n_fft"), in.Int("hop_length"))
	window := in.In("window").As(frames.DType()).Along(1, frames.Rank())
	return frames.Mul(window).Apply("fft_r2c", []int{1}, normalization, true, in.Bool("onesided"))
})
