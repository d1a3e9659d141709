package fused

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// A cache is a tensor and a length, an int64: along one axis, only that many of its first positions mean anything.
// It grows in place, and its shape changes only when it doubles, so that a loop around it is planned a few times in all.

// headroom is the number of free positions that reserve leaves, and that append counts on.
const headroom = 16

// reserve takes a tensor and a length for each of the axes, and gives those tensors with room to append to.
var reserve = declare.Op{
	Signature: ReserveOp + "(Any... x, int[] axes) -> Any... out",
	InferMeta: inferReserve,
	Decompose: func(_ *ir.Builder, in *op.Args) (caches []*ir.Value) {
		for pair := range slices.Chunk(in.Op.Operands(), 2) {
			caches = append(caches, pair[0])
		}
		return caches
	},
	// It runs alone in each iteration, where a host kernel costs less than a plan. Steps serve a cache that is on a device.
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, runReserve), lowering.Kernel(tensor.AllDTypes, lowerReserve)},
}

func inferReserve(m *op.Meta) error {
	operands, axes := m.Types("x"), m.Ints("axes")
	if len(operands) != 2*len(axes) {
		return fmt.Errorf("it has %d operands, want a cache and a length for each of %d axes", len(operands), len(axes))
	}
	caches := make([]ir.Type, len(axes))
	for i, axis := range axes {
		cache := operands[2*i]
		if err := checkCache(cache, operands[2*i+1], axis); err != nil {
			return err
		}
		extent, err := roomFor(cache.Shape[axis], operands[2*i+1])
		if err != nil {
			return err
		}
		caches[i] = ir.TensorOf(cache.DType, infermeta.With(cache.Shape, axis, extent)...)
	}
	m.SetList("out", caches)
	return nil
}

func checkCache(cache, length ir.Type, axis int) error {
	if cache.Kind != ir.Tensor || axis < 0 || axis >= cache.Rank() {
		return fmt.Errorf("the cache is %v, want a tensor that has the axis %d", cache, axis)
	}
	if length.Kind != ir.Tensor || length.DType != tensor.Int64 || !infermeta.Agree(length.Shape.Len(), 1) {
		return fmt.Errorf("the length is %v, want one int64", length)
	}
	return nil
}

// usedOf returns the contents of a length.
func usedOf(length *tensor.Tensor) int64 { return tensor.Values[int64](length)[0] }

// roomFor returns the extent that a cache has after reserve.
func roomFor(extent int, length ir.Type) (int, error) {
	if length.Const == nil || extent == tensor.Unknown {
		return tensor.Unknown, nil
	}
	switch used := usedOf(length.Const); {
	case used < 0 || used > int64(extent):
		return 0, fmt.Errorf("the length is %d, want 0 to %d", used, extent)
	case int(used)+headroom > extent:
		return capacityFor(int(used)), nil
	}
	return extent, nil
}

func runReserve(c *op.Call) error {
	operands, axes := c.Data("x"), c.Ints("axes")
	caches := make([]op.Datum, len(axes))
	for i, axis := range axes {
		cache, used := operands[2*i].Tensor, int(usedOf(operands[2*i+1].Tensor))
		if shape := cache.Shape(); used+headroom > shape[axis] {
			larger, err := tensor.Zeros(cache.DType(), infermeta.With(shape, axis, capacityFor(used))...)
			if err != nil {
				return err
			}
			strided.Move(larger, strided.Over(larger.Shape()).Narrow(axis, 0, used), cache, strided.Over(shape).Narrow(axis, 0, used))
			cache = larger
		}
		caches[i].Tensor = cache
	}
	c.SetData("out", caches)
	return nil
}

func lowerReserve(l *lowering.Call) error {
	operands, types := l.Variadic("x"), l.Types("x")
	for i, axis := range l.Ints("axes") {
		cache := operands[2*i]
		if shape := l.ResultTypeAt(i).Shape; shape[axis] != cache.Shape[axis] {
			cache = grown(l, cache, shape, axis, int(usedOf(types[2*i+1].Const)))
		}
		l.ForwardAt(i, cache)
	}
	return nil
}

// grown returns a larger cache, with the first positions of another and then zeros.
func grown(l *lowering.Call, cache driver.Tensor, shape tensor.Shape, axis, used int) driver.Tensor {
	out := l.Temp(cache.DType, shape)
	strided.Fill(l, strided.Of(out).Narrow(axis, used, shape[axis]-used), tensor.Scalar(false))
	strided.Copy(l, strided.Of(out).Narrow(axis, 0, used), strided.Of(cache).Narrow(axis, 0, used))
	return out
}

// capacityFor gives few different sizes, so that runs share their plans. None is a power of two, at which the rows of
// a cache would fall in the same sets of the processor's.
func capacityFor(length int) int { return max(64, 1<<bits.Len(uint(length))) + headroom }

// appendToCache puts x after the positions of a cache that are in use, and gives the cache and its new length.
var appendToCache = declare.Op{
	Signature: AppendOp + "(Tensor cache, Tensor length, Tensor x, int axis) -> out, out_length",
	InferMeta: inferAppend,
	Decompose: prim.Many(func(in prim.Args) []prim.Term {
		axis := in.Int("axis")
		joined := prim.Concat(axis, in.In("cache").Slice(axis, in.Sizes(0), in.In("length")), in.In("x"))
		return []prim.Term{joined, joined.Dim(axis)}
	}),
	Kernels: []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerAppend)},
}

func inferAppend(m *op.Meta) error {
	cache, x, axis := m.Type("cache"), m.Type("x"), m.Int("axis")
	if err := checkCache(cache, m.Type("length"), axis); err != nil {
		return err
	}
	shape := infermeta.With(cache.Shape, axis, tensor.Unknown)
	if x.DType != cache.DType || !x.Shape.Admits(shape) {
		return errors.New("x is " + x.String() + ", want " + ir.TensorOf(cache.DType, shape...).String())
	}
	for i, size := range x.Shape {
		shape[i] = max(shape[i], size)
	}
	if count := x.Shape[axis]; count >= 0 && count <= headroom {
		shape[axis] = cache.Shape[axis]
	} else {
		shape[axis] = infermeta.Sum(cache.Shape[axis], count)
	}
	m.Set("out", cache.DType, shape)
	m.Set("out_length", tensor.Int64, tensor.Shape{1})
	return nil
}

func lowerAppend(l *lowering.Call) error {
	cache, x, out, axis := l.In("cache"), l.In("x"), strided.Of(l.Out("out")), l.Int("axis")
	if out.Shape[axis] > cache.Shape[axis] {
		cache = grown(l, cache, out.Shape, axis, cache.Shape[axis])
	}
	l.Emit(&driver.Update{
		X: cache.Buffer, Len: out.Shape.Len(), Patch: driver.Copy{DType: x.DType, Shape: x.Shape, From: x.Dense(), To: out.View},
		Count: x.Shape[axis], Extent: out.Shape[axis], Stride: out.Strides[axis],
		Start: l.In("length").Buffer, End: l.Out("out_length").Buffer, Appends: true,
	})
	return nil
}
