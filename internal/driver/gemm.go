package driver

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Epilogue finishes each sum of a GEMM or a Conv while it is still in a register:
//
//	out = Activation(sum·ChannelScale + Bias + Residual)·Scale + Shift
//
// The zero value changes nothing. Only float32 and float64 steps have one.
type Epilogue struct {
	// ChannelScale and Bias hold a value for each output column or channel, or are None.
	ChannelScale, Bias Buffer
	// Residual is laid out as the output is, or is None.
	Residual   Buffer
	Activation Activation
	// Affine says whether Scale and Shift apply.
	Affine       bool
	Scale, Shift float64
	// Rounding says how exact the sum has to be.
	Rounding Rounding
}

// GEMM multiplies matrices: for each index of Batch, Out[M,N] = A[M,K] · B[K,N].
// The views have a stride for each batch dimension, then for rows and columns. Out's columns are adjacent.
// DType is float32, float64, int64 or complex128.
type GEMM struct {
	DType     tensor.DType
	Batch     tensor.Shape
	M, N, K   int
	A, B, Out View
	Epilogue
	// OnlyGreatest says that all that matters of a row is where its greatest elements lie. Others may be any less.
	OnlyGreatest bool
}

// Buffers implements [Step].
func (s *GEMM) Buffers() (reads, writes []Buffer) {
	return []Buffer{s.A.Buffer, s.B.Buffer, s.ChannelScale, s.Bias, s.Residual}, []Buffer{s.Out.Buffer}
}

// Describe implements [Step].
func (s *GEMM) Describe() string {
	return fmt.Sprintf("gemm %d of %dx%dx%d", s.Batch.Len(), s.M, s.K, s.N)
}

// FLOPs implements [Step].
func (s *GEMM) FLOPs() int64 { return 2 * volume(s.Batch.Len(), s.M, s.N, s.K) }

// Extent is a size along depth, height and width. Work on images has a depth of 1.
type Extent [3]int

// Len returns the number of positions.
func (e Extent) Len() int { return e[0] * e[1] * e[2] }

// String leaves out a depth of 1.
func (e Extent) String() string {
	if e[0] == 1 {
		return fmt.Sprintf("%dx%d", e[1], e[2])
	}
	return fmt.Sprintf("%dx%dx%d", e[0], e[1], e[2])
}

// Window slides over a channel-last input. Along each axis, tap k of output position o lies at
// input position o·Stride + k·Dilation - Pad.
type Window struct {
	Input, Output               Extent
	Size, Stride, Dilation, Pad Extent
}

// Conv convolves X[Batch, Input..., InChannels] into Out[Batch, Output..., OutChannels], both dense;
// taps outside the input read zero. Filter has Paddle's layout, [OutChannels, InChannels/Groups, Size...].
//
// If Transposed, the window slides the other way: tap k of input position i is added to output position
// i·Stride + k·Dilation - Pad, and Filter is [InChannels, OutChannels/Groups, Size...].
// DType is float32 or float64.
type Conv struct {
	DType                                  tensor.DType
	Batch, InChannels, OutChannels, Groups int
	Transposed                             bool
	Window
	X, Filter, Out Buffer
	// Parts, which only a [Joiner] is given, take the place of X.
	Parts []InputPart
	Epilogue
}

// Pointwise reports whether each position reads all its own channels, and no other position.
func (s *Conv) Pointwise() bool {
	return s.Groups == 1 && s.Size.Len() == 1 && s.Stride.Len() == 1 && s.Pad == Extent{} && s.Input == s.Output
}

// AsGEMM returns the product that a [Conv.Pointwise] convolution is: of its positions by its filter.
func (s *Conv) AsGEMM() *GEMM {
	filter := View{Buffer: s.Filter, Strides: []int{1, s.InChannels}}
	if s.Transposed {
		filter.Strides = []int{s.OutChannels, 1}
	}
	return &GEMM{
		DType: s.DType, M: s.Batch * s.Output.Len(), N: s.OutChannels, K: s.InChannels, Epilogue: s.Epilogue,
		A:   View{Buffer: s.X, Strides: []int{s.InChannels, 1}},
		B:   filter,
		Out: View{Buffer: s.Out, Strides: []int{s.OutChannels, 1}},
	}
}

// Buffers implements [Step].
func (s *Conv) Buffers() (reads, writes []Buffer) {
	reads = []Buffer{s.X, s.Filter, s.ChannelScale, s.Bias, s.Residual}
	for _, part := range s.Parts {
		reads = append(reads, part.X)
	}
	return reads, []Buffer{s.Out}
}

// Describe implements [Step].
func (s *Conv) Describe() string {
	kind := "conv"
	switch {
	case s.Transposed:
		kind = "transposed conv"
	case s.Groups > 1 && s.Groups == s.InChannels:
		kind = "depthwise conv"
	}
	return fmt.Sprintf("%s %v, %vx%d to %vx%d", kind, s.Size, s.Input, s.InChannels, s.Output, s.OutChannels)
}

// FLOPs implements [Step].
func (s *Conv) FLOPs() int64 {
	positions := s.Output
	if s.Transposed {
		positions = s.Input
	}
	return 2 * volume(s.Batch, positions.Len(), s.Size.Len(), s.InChannels/s.Groups, s.OutChannels)
}

func volume(extents ...int) int64 {
	n := int64(1)
	for _, extent := range extents {
		n *= int64(extent)
	}
	return n
}
