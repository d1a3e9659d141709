package shader

import (
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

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
	a, aStored := p.asStored(s.A.Buffer)
	b, bStored := p.asStored(s.B.Buffer)
	d, rowKernel := finished(s.Epilogue, inQuads(s.Out, s.N), s.Out.Buffer, a, b), Kernel{"row", words(aStored, bStored)}
	d.Kernel, d.Groups = p.tiled(s.Batch.Len(), s.M, s.N, "gemm", aStored, bStored)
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
	filter, stored := p.asStored(p.packedFilter(s))
	d := finished(s.Epilogue, s.OutChannels%4 == 0, s.Out, s.X, filter)
	limit := maxTerms
	switch fillsTiles := s.Groups == 1 || outputs >= minTileColumns && outputs%4 == 0; {
	case fillsTiles && inputs%4 == 0:
		d.Kernel, d.Groups = p.tiled(s.Groups, positions, outputs, "conv", flag(s.Transposed), flag(true), stored)
	case fillsTiles: // whose loads, one value at a time, bound it in any tile
		narrowest := p.target.Tiles[0]
		d.Kernel, d.Groups = narrowest.kernel("conv", flag(s.Transposed), flag(false), stored), s.Groups*narrowest.count(positions, outputs)
	default:
		depthwise := inputs == 1 && outputs == 1 && s.Groups%4 == 0
		d.Kernel = Kernel{"direct", words(flag(s.Transposed), flag(depthwise), stored)}
		d.Groups, limit = ceilDiv(positions*ceilDiv(s.OutChannels, 4), Threads), maxIterations
	}
	d.Push = append(d.Push, words(slices.Concat(
		[]int{positions, s.Groups, inputs, outputs}, s.Input[:], s.Output[:], s.Size[:], s.Stride[:], s.Dilation[:], s.Pad[:],
	)...)...)
	p.dispatch(d)
	return s.Size.Len()*inputs <= limit
}
