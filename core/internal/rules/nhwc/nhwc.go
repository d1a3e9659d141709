// Package nhwc holds what the NHWC rules of ops share. The layout pass applies those rules; see [declare.Op].
package nhwc

import (
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// Rank is that of a batch of images.
const Rank = 4

// The permutations between the two layouts.
var (
	FromNCHW = []int{0, 2, 3, 1}
	ToNCHW   = []int{0, 3, 1, 2}
)

// Axis returns where an axis of an NCHW image lies in NHWC.
func Axis(axis int) int { return ToNCHW[(axis+Rank)%Rank] }

// Of transposes an NCHW image, or a tensor of lower rank that is broadcast over one.
func Of(b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Type.Shape.Len() == 1 && v.Type.Rank() < Rank {
		return v
	}
	if missing := Rank - v.Type.Rank(); missing > 0 {
		v = b.Value("unsqueeze", v, prim.Span(0, missing))
	}
	return b.Value("transpose", v, FromNCHW)
}

// ByFormat is the rule of an op whose data_format or data_layout says where the channels of x are.
func ByFormat(b *ir.Builder, in *op.Args) []*ir.Value {
	if in.Layout() != op.ChannelsFirst {
		return nil
	}
	format := "data_format"
	if in.Schema.Param(format) == nil {
		format = "data_layout"
	}
	return prim.Rebuild(b, in, ir.Named{"x": Of(b, in.Value("x")), format: ir.String("NHWC")})
}

// AnyOrder is the rule of an op that treats every element of x alike.
func AnyOrder(b *ir.Builder, in *op.Args) []*ir.Value {
	return prim.Rebuild(b, in, ir.Named{"x": Of(b, in.Value("x"))})
}
