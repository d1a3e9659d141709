package driver

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// Redirect returns one step that does the work of a producer and of a copy of its whole result, or nil if there is none.
// That is how a transpose, an upsampling or a 1×1 convolution writes straight into its place in a concat.
func Redirect(producer Step, then *Copy) Step {
	switch s := producer.(type) {
	case *Copy:
		if both := s.followedBy(then); both != nil {
			return both
		}
	case *Resize:
		if repeating := s.asCopy(); repeating != nil {
			return Redirect(repeating, then)
		}
	case *Conv:
		if s.Pointwise() && s.Parts == nil && s.DType == tensor.Float32 {
			return Redirect(s.AsGEMM(), then)
		}
	case *GEMM:
		if spaced := s.followedBy(then); spaced != nil {
			return spaced
		}
	}
	return nil
}

// A walk is one dimension of a copy, with its stride in the view that two copies share and in the other.
type walk struct{ extent, shared, other int }

// walksOver returns the dimensions from the innermost out, if between them they visit each element of a dense buffer once.
func walksOver(shape tensor.Shape, shared, other View) (walks []walk, dense bool) {
	for d, extent := range shape {
		if extent != 1 {
			walks = append(walks, walk{extent, shared.Strides[d], other.Strides[d]})
		}
	}
	slices.SortFunc(walks, func(a, b walk) int { return cmp.Compare(a.shared, b.shared) })
	stride := 1
	for _, w := range walks {
		if w.shared != stride {
			return nil, false
		}
		stride *= w.extent
	}
	return walks, shared.Offset == 0 && stride > 0
}

// followedBy cuts the dimensions of both copies until they are the same. It returns nil if they cannot be.
func (s *Copy) followedBy(then *Copy) *Copy {
	written, whole := walksOver(s.Shape, s.To, s.From)
	read, all := walksOver(then.Shape, then.From, then.To)
	if !whole || !all || s.Shape.Len() != then.Shape.Len() || s.DType.Size() != then.DType.Size() {
		return nil
	}
	both := &Copy{DType: s.DType, From: View{Buffer: s.From.Buffer, Offset: s.From.Offset}, To: View{Buffer: then.To.Buffer, Offset: then.To.Offset}}
	for len(written) > 0 {
		extent := min(written[0].extent, read[0].extent)
		if written[0].extent%extent != 0 || read[0].extent%extent != 0 {
			return nil
		}
		both.Shape = slices.Insert(both.Shape, 0, extent)
		both.From.Strides, both.To.Strides = slices.Insert(both.From.Strides, 0, written[0].other), slices.Insert(both.To.Strides, 0, read[0].other)
		written, read = past(written, extent), past(read, extent)
	}
	return both
}

// past takes an inner part off the first walk.
func past(walks []walk, extent int) []walk {
	if walks[0].extent == extent {
		return walks[1:]
	}
	walks[0].extent, walks[0].other = walks[0].extent/extent, walks[0].other*extent
	return walks
}

// asCopy returns nil unless the resize only repeats each pixel a whole number of times along each axis.
func (s *Resize) asCopy() *Copy {
	shape, strides := tensor.Shape{s.Batch}, []int{s.Input.Len() * s.Channels}
	for axis, taps := range s.Taps {
		if taps.Width != 1 || s.Input[axis] == 0 || taps.Len()%s.Input[axis] != 0 {
			return nil
		}
		times := taps.Len() / s.Input[axis]
		for i, index := range taps.Index {
			if index != i/times {
				return nil
			}
		}
		shape, strides = append(shape, s.Input[axis], times), append(strides, tensor.Shape(s.Input[axis+1:]).Len()*s.Channels, 0)
	}
	shape = append(shape, s.Channels)
	return &Copy{DType: s.DType, Shape: shape, From: View{Buffer: s.X, Strides: append(strides, 1)}, To: Dense(s.Out, shape)}
}

// followedBy returns nil unless the copy only spaces out the rows of one matrix. A residual would have to be spaced out too.
func (s *GEMM) followedBy(then *Copy) *GEMM {
	rank := len(s.Batch)
	dense := s.Out.Offset == 0 && (s.M == 1 || s.Out.Strides[rank] == s.N)
	if s.Batch.Len() != 1 || s.Residual != None || !dense || s.DType.Size() != then.DType.Size() {
		return nil
	}
	pitch := then.pitchFor(s.M, s.N)
	if pitch == 0 {
		return nil
	}
	spaced := *s
	spaced.Out = View{Buffer: then.To.Buffer, Offset: then.To.Offset, Strides: append(make([]int, rank), pitch, 1)}
	return &spaced
}

// pitchFor returns how far apart the copy puts the rows of a dense matrix, or 0 if it does anything but space them out.
func (s *Copy) pitchFor(rows, columns int) int {
	matrix := tensor.Shape{rows, columns}
	moved := (&Copy{DType: s.DType, Shape: matrix, From: Dense(None, matrix), To: Dense(None, matrix)}).followedBy(s)
	if moved == nil {
		return 0
	}
	pitch := columns
	if d := slices.Index(moved.From.Strides, columns); d >= 0 {
		pitch = moved.To.Strides[d]
	}
	spacedOut := func(from, to int) bool { return to == from/columns*pitch+from%columns }
	if pitch < columns || !slices.EqualFunc(moved.From.Strides, moved.To.Strides, spacedOut) {
		return 0
	}
	return pitch
}
