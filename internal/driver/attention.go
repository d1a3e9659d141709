package driver

import "fmt"

// Attention computes Out = softmax(Scale·Q·Kᵀ + Mask)·V in float32, for each of Batch × Heads, with the
// softmax of [Softmax]. Each view has strides for batch, head, row and column: Q is [Queries, Depth], K is
// [Keys, Depth], V is [Keys, ValueDepth], Mask is [Queries, Keys] or None, Out is [Queries, ValueDepth].
// Out's columns are adjacent. A key whose mask is at most [Hidden] need not be read.
type Attention struct {
	Batch, Heads, Queries, Keys, Depth, ValueDepth int
	Scale                                          float64
	Q, K, V, Mask, Out                             View
	// Cache, unless it is nil, tells the number of keys, which only the run knows. Keys is then the most there can be.
	Cache *Cache
}

// Hidden is the mask of a key that has no weight beside one whose mask is above a tenth of it, whatever their scores.
const Hidden = -1e8

// Cache says how many keys K, V and Mask have.
type Cache struct{ K, V, Mask Prefix }

// Prefix is the first positions of an axis.
type Prefix struct {
	Extent int
	// End holds an int64, which is as in a Python slice. If it is None the prefix is the whole axis.
	End Buffer
}

// Len returns the number of positions, given what End holds.
func (p Prefix) Len(end int64) int { return sliceBound(end, p.Extent) }

// Keys returns their number, given what each End holds, or the error that fails the run.
func (c *Cache) Keys(kEnd, vEnd, maskEnd int64) (int, error) {
	keys, values, masked := c.K.Len(kEnd), c.V.Len(vEnd), c.Mask.Len(maskEnd)
	if keys != values || masked != keys && masked != 1 {
		return 0, fmt.Errorf("%d keys, %d values and a mask for %d do not fit together", keys, values, masked)
	}
	return keys, nil
}

// Buffers implements [Step].
func (s *Attention) Buffers() (reads, writes []Buffer) {
	reads = []Buffer{s.Q.Buffer, s.K.Buffer, s.V.Buffer, s.Mask.Buffer}
	if c := s.Cache; c != nil {
		reads = append(reads, c.K.End, c.V.End, c.Mask.End)
	}
	return reads, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *Attention) Describe() string {
	text := fmt.Sprintf("attention %d of %dx%dx%d", s.Batch*s.Heads, s.Queries, s.Keys, s.Depth)
	if s.Cache != nil {
		return text + " at most"
	}
	return text
}

// FLOPs implements [Step].
func (s *Attention) FLOPs() int64 {
	return 2 * volume(s.Batch, s.Heads, s.Queries, s.Keys, s.Depth+s.ValueDepth)
}
