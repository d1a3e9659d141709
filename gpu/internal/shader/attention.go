package shader

import (
	"cmp"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// An attender is how a shader that includes attention.glsl divides its work.
type attender struct {
	Kernel
	// A workgroup takes so many queries, and so many keys at a time, for which a thread's loops have so many iterations.
	queries, block, iterations int
	// cost is that of one product, in the unit of [Dispatch.Work].
	cost int
}

const (
	// A workgroup of attention sums up to maxValueWidth times valueColumns columns of the values.
	valueColumns  = 32
	maxValueWidth = 4
	// minKeyShare is the fewest keys that are worth a workgroup of their own.
	minKeyShare = 256
)

var mergeKernel = Kernel{Shader: "attention_merge"}

// attender returns the one for a step's number of queries.
func (p *Program) attender(s *driver.Attention, width int) attender {
	tiled := attender{Kernel{"attention_tile", words(width)}, 64, 32, 16 + 6*ceilDiv(s.Depth, 16), 2}
	byRow := attender{p.teamKernel("attention_row", width), 1, Threads, 48 + ceilDiv(s.Depth, 32), accessCost}
	p.Spare = append(p.Spare, tiled.Kernel, byRow.Kernel, mergeKernel)
	if s.Queries <= maxUntiledRows {
		return byRow
	}
	return tiled
}

// shareLength divides the keys among workgroups, if there would be too few of those to keep the device busy, or
// their loops would be too long.
func (a attender) shareLength(keys, groups, breadth int) int {
	length := max(minKeyShare, ceilDiv(keys, ceilDiv(breadth, max(groups, 1))))
	return a.block * max(1, min(ceilDiv(min(length, keys), a.block), maxIterations/a.iterations))
}

func (p *Program) attention(s *driver.Attention) bool {
	heads, width := s.Batch*s.Heads, min(maxValueWidth, powerOfTwo(ceilDiv(s.ValueDepth, valueColumns)))
	a := p.attender(s, width)
	groups := heads * ceilDiv(s.Queries, a.queries) * ceilDiv(s.ValueDepth, width*valueColumns)
	length := a.shareLength(s.Keys, groups, p.target.Breadth)
	shares := max(1, ceilDiv(s.Keys, length))

	d := p.attentionOperands(s, shares, length)
	d.Kernel, d.Groups = a.Kernel, groups*shares
	d.Work = int64(d.Groups) * (int64(a.queries*length)*int64(a.cost*(s.Depth+width*valueColumns)) + accessCost*Threads)
	if shares == 1 {
		p.dispatch(d)
		return a.iterations <= maxIterations
	}
	merge, parts := d, heads*s.Queries*shares*(s.ValueDepth+2)
	merge.Kernel, merge.Groups, merge.Work = mergeKernel, ceilDiv(heads*s.Queries*s.ValueDepth, Threads), accessCost*int64(parts)
	merge.Buffers = append([]driver.Buffer{s.Out.Buffer, ScratchA}, d.Buffers[2:]...)
	d.Buffers[0] = ScratchA
	p.reserve(ScratchA, parts)
	p.dispatch(d)
	p.dispatch(merge)
	return max(a.iterations, 2*shares) <= maxIterations
}

// attentionOperands returns the part of a dispatch that attention.glsl reads.
func (p *Program) attentionOperands(s *driver.Attention, shares, shareLength int) Dispatch {
	mask, cache, faultAt := s.Mask, cmp.Or(s.Cache, &driver.Cache{}), 0
	if mask.Buffer == driver.None {
		mask = driver.View{Strides: make([]int, len(s.Q.Strides))}
	}
	buffers := []driver.Buffer{s.Out.Buffer, s.Q.Buffer, s.K.Buffer, s.V.Buffer, mask.Buffer, cache.K.End, cache.V.End, cache.Mask.End}
	flags := present(buffers[4:]...) | bitSet(s.Cache != nil, inQuads(s.Q, s.Depth), inQuads(s.K, s.Depth), inQuads(s.V, s.ValueDepth))<<4
	if s.Cache != nil {
		faultAt = p.check(func(ends [3]int64) error {
			_, err := cache.Keys(ends[0], ends[1], ends[2])
			return err
		})
	}
	rank, viewsAt := p.walk(tensor.Shape{s.Batch, s.Heads}, s.Out, s.Q, s.K, s.V, mask)
	push := []int{s.Batch * s.Heads, s.Queries, s.Depth, s.ValueDepth, shares, shareLength, float(s.Scale), flags}
	for _, view := range []driver.View{s.Q, s.K, s.V, mask} {
		push = append(push, view.Strides[2:]...)
	}
	push = append(push, s.Out.Strides[2], rank, viewsAt, s.Keys, cache.K.Extent, cache.V.Extent, cache.Mask.Extent, faultAt)
	return Dispatch{Buffers: buffers, Push: words(push...)}
}
