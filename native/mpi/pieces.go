package mpi

import (
	"iter"

	"github.com/pir/pir/internal/driver"
)

// pieces cuts a collective into ones whose buffers have at most limit bytes, or else one element for each member.
// Each must be done before the next is asked for. Where a buffer holds a share for each member, a piece is
// the same stretch of every share, and goes through a buffer of its own.
func pieces(c driver.Collective, limit int) iter.Seq[driver.Collective] {
	return func(yield func(driver.Collective) bool) {
		share := min(len(c.In), len(c.Out))
		if share == 0 {
			return
		}
		shares, element := max(len(c.In), len(c.Out))/share, c.DType.Size()
		step := max(limit/shares/element, 1) * element
		if step >= share {
			yield(c)
			return
		}
		var staging []byte
		if shares > 1 {
			staging = make([]byte, shares*step)
		}
		for from := 0; from < share; from += step {
			size, piece := min(step, share-from), c
			piece.In, piece.Out = c.In[from:][:size], c.Out[from:][:size]
			if len(c.In) > share {
				piece.In = staging[:shares*size]
				copyStrided(piece.In, size, c.In[from:], share, shares, size)
			}
			if len(c.Out) > share {
				piece.Out = staging[:shares*size]
			}
			if !yield(piece) {
				return
			}
			if len(c.Out) > share {
				copyStrided(c.Out[from:], share, piece.Out, size, shares, size)
			}
		}
	}
}

// copyStrided copies count runs of size bytes.
func copyStrided(to []byte, toStride int, from []byte, fromStride, count, size int) {
	for i := range count {
		copy(to[i*toStride:][:size], from[i*fromStride:])
	}
}
