package shader

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// The tile of tile.glsl, which has a row for each thread.
const (
	tileColumns = 32
	tileDepth   = 8
)

// finished returns the part of a dispatch that epilogue.glsl reads.
func finished(shader string, e driver.Epilogue, out, a, b driver.Buffer) Dispatch {
	if !e.Affine {
		e.Scale, e.Shift = 1, 0
	}
	return Dispatch{
		Shader: shader, Constants: words(int(e.Activation.Kind)), Buffers: []driver.Buffer{out, a, b, e.Gain, e.Bias, e.Residual},
		Push: words(present(e.Gain, e.Bias, e.Residual), float(e.Activation.Alpha), float(e.Activation.Beta), float(e.Scale), float(e.Shift)),
	}
}

func (p *Program) product(s *driver.Product) bool {
	d := finished("product", s.Epilogue, s.Out.Buffer, s.A.Buffer, s.B.Buffer)
	d.Groups = s.Batch.Len() * ceilDiv(s.M, Threads) * ceilDiv(s.N, tileColumns)
	rank, at := p.walk(s.Batch, s.A, s.B, s.Out)
	row, column := len(s.Batch), len(s.Batch)+1
	d.Push = append(d.Push, words(
		d.Groups, s.M, s.N, s.K, s.A.Strides[row], s.A.Strides[column], s.B.Strides[row], s.B.Strides[column], s.Out.Strides[row], rank, at,
	)...)
	p.dispatch(d)
	return ceilDiv(s.K, tileDepth) <= maxTurns
}

func (p *Program) conv(s *driver.Conv) bool {
	positions, inputs, outputs := s.Batch*s.Output.Len(), s.InChannels/s.Groups, s.OutChannels/s.Groups
	d := finished("conv", s.Epilogue, s.Out, s.X, s.Filter)
	d.Groups = s.Groups * ceilDiv(positions, Threads) * ceilDiv(outputs, tileColumns)
	turns := ceilDiv(inputs, tileDepth)
	if inputs == 1 || outputs < tileColumns/4 {
		d.Shader, d.Groups, turns = "direct", ceilDiv(positions*s.OutChannels, Threads), inputs
	}
	d.Constants = append(d.Constants, int32(flag(s.Transposed)))
	d.Push = append(d.Push, words(slices.Concat(
		[]int{positions, s.Groups, inputs, outputs}, s.Input[:], s.Output[:], s.Size[:], s.Stride[:], s.Dilation[:], s.Pad[:],
	)...)...)
	p.dispatch(d)
	return s.Size.Len()*turns <= maxTurns
}

// attention keeps the scores in scratch memory, between two products.
func (p *Program) attention(s *driver.Attention) bool {
	batch, shape := tensor.Shape{s.Batch, s.Heads}, tensor.Shape{s.Batch, s.Heads, s.Queries, s.Keys}
	p.reserve(scratchA, shape.Len())
	p.reserve(scratchB, shape.Len())
	scores, weights := driver.Dense(scratchA, shape), driver.Dense(scratchB, shape)
	keys := s.K
	keys.Strides = []int{s.K.Strides[0], s.K.Strides[1], s.K.Strides[3], s.K.Strides[2]}
	served := p.product(&driver.Product{
		Batch: batch, M: s.Queries, N: s.Keys, K: s.Depth, A: s.Q, B: keys, Out: scores, Epilogue: driver.Epilogue{Affine: true, Scale: s.Scale},
	})
	if s.Mask.Buffer != driver.None {
		var sum driver.Expr
		sum.Apply(driver.Add, sum.Input(0), sum.Input(1))
		p.formula(&driver.Map{Shape: shape, Expr: sum, Inputs: []driver.View{scores, s.Mask}, Out: weights})
		scores, weights = weights, scores
	}
	return served && p.softmax(&driver.Softmax{Axis: driver.Along(shape, 3, 4), X: scores.Buffer, Out: weights.Buffer}) &&
		p.product(&driver.Product{Batch: batch, M: s.Queries, N: s.ValueDepth, K: s.Keys, A: weights, B: s.V, Out: s.Out})
}
