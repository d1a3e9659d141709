package driver

import "fmt"

// Update makes Out a copy of X, in which Patch is moved to a position along one axis that only the run knows.
// Given the memory of X for Out, it writes only the patch. It serves every dtype.
type Update struct {
	// X has Len elements. It may be Out itself.
	X   Buffer
	Len int
	// Patch writes to Out as if the position were 0. It covers Count of the Extent positions, which lie Stride elements apart.
	Patch                 Copy
	Count, Extent, Stride int
	// Start and End each hold an int64, and are as in a Python slice. A patch of one position is repeated over the slice.
	Start, End Buffer
	// Single says that the slice stands for an index, and so must have one position.
	Single bool
	// Appends says that End is not read but written, with the position after the patch.
	Appends bool
}

// Range returns the positions that a start and an end pick, or the error that fails the run.
func (s *Update) Range(start, end int64) (first, count int, err error) {
	if s.Appends {
		if start < 0 || start > int64(s.Extent-s.Count) {
			return 0, 0, fmt.Errorf("a cache of %d positions has no room for %d after %d", s.Extent, s.Count, start)
		}
		return int(start), s.Count, nil
	}
	first, last := sliceBound(start, s.Extent), sliceBound(end, s.Extent)
	if s.Single && start == -1 && end == 0 { // Paddle writes x[i] as x[i:i+1], also when i is -1
		last = s.Extent
	}
	count = max(0, last-first)
	if count != s.Count && (s.Single || count != 0 && s.Count != 1) {
		return 0, 0, fmt.Errorf("the start %d and end %d pick %d of %d indices, want %d", start, end, count, s.Extent, s.Count)
	}
	return first, count, nil
}

// sliceBound returns the position that a bound of a Python slice stands for.
func sliceBound(bound int64, extent int) int {
	if bound < 0 {
		bound += int64(extent)
	}
	return int(min(max(bound, 0), int64(extent)))
}

// Buffers implements [Step].
func (s *Update) Buffers() (reads, writes []Buffer) {
	reads, writes = []Buffer{s.X, s.Patch.From.Buffer, s.Start}, []Buffer{s.Patch.To.Buffer}
	if s.Appends {
		return reads, append(writes, s.End)
	}
	return append(reads, s.End), writes
}

// Describe implements [Step].
func (s *Update) Describe() string {
	return fmt.Sprintf("update %v in %d positions", s.Patch.Shape, s.Extent)
}

// FLOPs implements [Step].
func (s *Update) FLOPs() int64 { return 0 }
