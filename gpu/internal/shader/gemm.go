package shader

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var rowKernel = Kernel{Shader: "row"}

const (
	// maxTerms is the longest sum of a tile, which takes at most three iterations for every eight terms.
	maxTerms = 8 * maxIterations
	// minTileColumns is the fewest outputs of a group that repay a tile.
	minTileColumns = 8
	// A GEMM of up to maxUntiledRows has a workgroup for every rowColumns of each row.
	maxUntiledRows = 8
	rowColumns     = 32
)

// finished returns the part of a dispatch that epilogue.glsl reads.
func finished(e driver.Epilogue, aligned bool, out, a, b driver.Buffer) Dispatch {
	if !e.Affine {
		e.Scale, e.Shift = 1, 0
	}
	flags := present(e.ChannelScale, e.Bias, e.Residual) | flag(aligned)<<3
	return Dispatch{
		Buffers: []driver.Buffer{out, a, b, e.ChannelScale, e.Bias, e.Residual},
		Push:    words(flags, int(e.Activation.Kind), float(e.Activation.Alpha), float(e.Activation.Beta), float(e.Scale), float(e.Shift)),
	}
}

// inQuads reports whether each row of a view, of that many columns, is made of whole and aligned quads.
func inQuads(view driver.View, columns int) bool {
	last := len(view.Strides) - 1
	return view.Strides[last] == 1 && !slices.ContainsFunc(append([]int{columns, view.Offset}, view.Strides[:last]...), func(n int) bool { return n%4 != 0 })
}

func (p *Program) gemm(s *driver.GEMM) bool {
	d := finished(s.Epilogue, inQuads(s.Out, s.N), s.Out.Buffer, s.A.Buffer, s.B.Buffer)
	d.Kernel, d.Groups = p.tiled(s.Batch.Len(), s.M, s.N, "gemm")
	p.Spare = append(p.Spare, rowKernel)
	if s.M <= maxUntiledRows {
		d.Kernel, d.Groups = rowKernel, s.Batch.Len()*s.M*ceilDiv(s.N, rowColumns)
	}
	rank, at := p.walk(s.Batch, s.A, s.B, s.Out)
	row, column := len(s.Batch), len(s.Batch)+1
	d.Push = append(d.Push, words(
		d.Groups, s.M, s.N, s.K, s.A.Strides[row], s.A.Strides[column], s.B.Strides[row], s.B.Strides[column], s.Out.Strides[row],
		flag(inQuads(s.A, s.K)), flag(inQuads(s.B, s.N)), rank, at,
	)...)
	p.dispatch(d)
	return s.K <= maxTerms
}

func (p *Program) conv(s *driver.Conv) bool {
	if s.Pointwise() {
		step := s.AsGEMM()
		step.B = driver.Dense(p.packedFilter(s), tensor.Shape{s.InChannels, roundUp(s.OutChannels, 4)})
		return p.gemm(step)
	}
	positions, inputs, outputs := s.Batch*s.Output.Len(), s.InChannels/s.Groups, s.OutChannels/s.Groups
	d := finished(s.Epilogue, s.OutChannels%4 == 0, s.Out, s.X, p.packedFilter(s))
	limit := maxTerms
	switch fillsTiles := s.Groups == 1 || outputs >= minTileColumns && outputs%4 == 0; {
	case fillsTiles && inputs%4 == 0:
		d.Kernel, d.Groups = p.tiled(s.Groups, positions, outputs, "conv", flag(s.Transposed), flag(true))
	case fillsTiles: // whose loads, one value at a time, bound it in any tile
		narrowest := p.target.Tiles[0]
		d.Kernel, d.Groups = narrowest.kernel("conv", flag(s.Transposed), flag(false)), s.Groups*narrowest.count(positions, outputs)
	default:
		depthwise := inputs == 1 && outputs == 1 && s.Groups%4 == 0
		d.Kernel = Kernel{"direct", words(flag(s.Transposed), flag(depthwise))}
		d.Groups, limit = ceilDiv(positions*ceilDiv(s.OutChannels, 4), Threads), maxIterations
	}
	d.Push = append(d.Push, words(slices.Concat(
		[]int{positions, s.Groups, inputs, outputs}, s.Input[:], s.Output[:], s.Size[:], s.Stride[:], s.Dilation[:], s.Pad[:],
	)...)...)
	p.dispatch(d)
	return s.Size.Len()*inputs <= limit
}

// attention keeps the scores in scratch memory, between two GEMMs.
func (p *Program) attention(s *driver.Attention) bool {
	batch, shape := tensor.Shape{s.Batch, s.Heads}, tensor.Shape{s.Batch, s.Heads, s.Queries, s.Keys}
	p.reserve(ScratchA, shape.Len())
	p.reserve(ScratchB, shape.Len())
	scores, weights := driver.Dense(ScratchA, shape), driver.Dense(ScratchB, shape)
	keys := s.K
	keys.Strides = []int{s.K.Strides[0], s.K.Strides[1], s.K.Strides[3], s.K.Strides[2]}
	served := p.gemm(&driver.GEMM{
		Batch: batch, M: s.Queries, N: s.Keys, K: s.Depth, A: s.Q, B: keys, Out: scores, Epilogue: driver.Epilogue{Affine: true, Scale: s.Scale},
	})
	if s.Mask.Buffer != driver.None {
		var sum driver.Expr
		sum.Apply(driver.Add, sum.Input(0), sum.Input(1))
		p.formula(&driver.Map{Shape: shape, Expr: sum, Inputs: []driver.View{scores, s.Mask}, Out: weights})
		scores, weights = weights, scores
	}
	return served && p.softmax(&driver.Softmax{Axis: driver.Along(shape, 3, 4), X: scores.Buffer, Out: weights.Buffer}) &&
		p.gemm(&driver.GEMM{Batch: batch, M: s.Queries, N: s.ValueDepth, K: s.Keys, A: weights, B: s.V, Out: s.Out})
}
