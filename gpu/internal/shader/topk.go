package shader

import (
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const (
	// sortedEntries is how many entries a workgroup of topk_sort.comp sorts, each of entryWords.
	sortedEntries = 1024
	entryWords    = 4
	// comparisons bounds those that an entry takes part in during one stage.
	comparisons = 64
)

// keyed returns a shader that includes key.glsl.
func keyed(shader string, dtype tensor.DType) Kernel {
	return Kernel{shader, words(dtype.Size(), flag(tensor.Floats.Has(dtype)))}
}

// topK sorts spans of each line, and merges the best of them in pairs. It leaves to the CPU a step whose results need
// not be sorted, since only that gives them in Paddle's order.
func (p *Program) topK(s *driver.TopK) bool {
	lines, span := s.Outer*s.Inner, min(sortedEntries, powerOfTwo(s.Extent))
	kernel, merge := keyed("topk_sort", s.DType), keyed("topk_merge", s.DType)
	p.Spare = append(p.Spare, kernel, merge)
	entries, perGroup := lines*roundUp(s.Extent, span), sortedEntries
	for from, to := ScratchB, ScratchA; s.K > 0; from, to, span = to, from, 2*span {
		runs := ceilDiv(s.Extent, span)
		p.dispatch(Dispatch{
			Kernel: kernel, Buffers: []driver.Buffer{s.Values, s.X, s.Indices, to, from},
			Push:   words(lines, s.Extent, s.Inner, s.K, span, runs, flag(s.Smallest)),
			Groups: ceilDiv(entries, perGroup), Work: int64(entries) * comparisons * accessCost,
		})
		if runs == 1 {
			break
		}
		kernel, entries, perGroup = merge, lines*runs*min(s.K, span), Threads
		p.reserve(to, entryWords*entries)
	}
	return s.Sorted
}
