package composite

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const (
	layoutAttrs  = "int64[] dims = {}, int64[] stride = {}, int64 offset = 0) -> out"
	indexedAttrs = "int64[] input_dims, int64[] input_strides, int64[] index_dims, "
)

// views give copies, as they do in Paddle's static programs: a write to one does not reach what it was made from.
var views = []row{
	{
		signature: "as_strided(Tensor input, " + layoutAttrs,
		legacy:    legacy.Verbatim("input out"),
		rule:      one(func(in prim.Args) term { return restrided(in, in.In("input")) }),
	},
	{
		signature: "set(Tensor x, Tensor source, " + layoutAttrs, inPlace: op.Names{"out": "x"},
		rule: one(func(in prim.Args) term { return restrided(in, in.In("source")) }),
	},
	{
		signature: "view_shape(Tensor input, int64[] dims = {}) -> out",
		rule:      one(func(in prim.Args) term { return in.In("input").Apply("reshape", in.Ints("dims")) }),
	},
	{
		signature: "legacy_reshape(Tensor x, IntArray shape) -> out", inPlace: op.Names{"out": "x"},
		rule: one(func(in prim.Args) term {
			return in.In("x").Apply("reshape", cmp.Or[any](in.Op.Attrs["shape"], in.Value("shape")))
		}),
	},
	{
		signature: "view_slice(Tensor input, int64 begin_idx, int64 end_idx) -> out", ranks: "input:1-9",
		rule: one(func(in prim.Args) term { return part(in.In("input"), 0, in.Int("begin_idx"), in.Int("end_idx")) }),
	},
	{
		signature: "index_select_strided(Tensor x, int64 index, int axis = 0) -> out", ranks: "x:1-9",
		rule: one(func(in prim.Args) term { return pick(in.In("x"), in.In("x").Axis(in.Int("axis")), in.Int("index")) }),
	},
	{
		signature: "tensor_unfold(Tensor input, int64 axis, int64 size, int64 step) -> out", ranks: "input:1-9",
		legacy: legacy.Verbatim("input out"),
		rule:   one(windows),
	},
	{
		signature: "index_elementwise_get(Tensor x, Tensor[] index, " + indexedAttrs +
			"int64[] index_stride, int64 slice_offset = 0, bool accumulate = true, bool is_combined = false) -> out",
		rule: one(func(in prim.Args) term { return elementsAt(in.In("x"), indexedPlaces(in, "index_stride")) }),
	},
	{
		signature: "index_elementwise_put(Tensor x, Tensor[] index, const Scalar value, " + indexedAttrs + "int64[] index_strides, int64 slice_offset) -> out",
		inPlace:   op.Names{"out": "x"},
		rule:      one(func(in prim.Args) term { return putIndexed(in, in.Number("value", in.DType("x"))) }),
	},
	{
		signature: "index_elementwise_put_with_tensor(Tensor x, Tensor[] index, Tensor value, " + indexedAttrs + "int64[] index_strides, int64 slice_offset) -> out",
		inPlace:   op.Names{"out": "x"},
		rule:      one(func(in prim.Args) term { return putIndexed(in, in.In("value")) }),
	},
}

// stridedPlaces returns where each element of a view lies in a dense tensor. Paddle counts strides in elements and offsets in bytes.
func stridedPlaces(in prim.Args, of term, dims, strides []int, offset int) term {
	if len(dims) != len(strides) || len(dims) > tensor.MaxRank || slices.Min(append(dims, offset)) < 0 {
		return refuse(in, "the sizes are %v, the strides %v and the offset %d, want a stride for each size, and nothing negative", dims, strides, offset)
	}
	places := in.Sizes(offset / max(of.DType().Size(), 1)).ReshapeTo()
	for axis, size := range dims {
		steps := upTo(in.Sizes(size)).Mul(in.Sizes(strides[axis]))
		places = places.Add(steps.ReshapeTo(infermeta.With(slices.Repeat([]int{1}, len(dims)), axis, size)...))
	}
	return places
}

func elementsAt(x, places term) term {
	return x.ReshapeTo(-1).Apply("gather", places.ReshapeTo(-1)).Reshape(places.Shape())
}

func restrided(in prim.Args, x term) term {
	return elementsAt(x, stridedPlaces(in, x, in.Ints("dims"), in.Ints("stride"), in.Int("offset")))
}

// indexedPlaces serves advanced indexing. The view has the shape of the selection, and strides of 0 where the indices
// choose. They are shaped to broadcast with it, and each has the size and the stride, in bytes, of the axis that it indexes.
// What follows those sizes in index_dims only repeats the shape of the indices.
func indexedPlaces(in prim.Args, stridesAttr string) term {
	x, indices, sizes, strides := in.In("x"), in.List("index"), in.Ints("index_dims"), in.Ints(stridesAttr)
	if len(sizes) < len(strides) || len(indices) != len(strides) {
		return refuse(in, "it has %d indices, %d sizes and %d strides, want one of each for an axis", len(indices), len(sizes), len(strides))
	}
	places := stridedPlaces(in, x, in.Ints("input_dims"), in.Ints("input_strides"), in.Int("slice_offset"))
	for i, index := range indices {
		index = index.As(tensor.Int64)
		index = index.Add(index.Holds("less_than", index.Number(0)).Times(float64(sizes[i])))
		places = places.Add(index.Times(float64(strides[i] / max(x.DType().Size(), 1))))
	}
	return places
}

func putIndexed(in prim.Args, values term) term {
	x, places := in.In("x"), indexedPlaces(in, "index_strides")
	return x.ReshapeTo(-1).Apply("scatter", places.ReshapeTo(-1), values.Expand(places).ReshapeTo(-1)).Reshape(x.Shape())
}

// windows puts the windows along the axis, and their elements along a new last one.
func windows(in prim.Args) term {
	x, size, step := in.In("input"), in.Int("size"), in.Int("step")
	axis, err := infermeta.Axis(in.Int("axis"), x.Rank())
	if err != nil || size < 0 || step < 1 {
		return refuse(in, "axis is %d, size %d and step %d, want an axis of %v and positive numbers", in.Int("axis"), size, step, in.Shape("input"))
	}
	count := x.Dim(axis).Sub(in.Sizes(size)).Zip("floor_divide", in.Sizes(step)).Plus(1)
	places := upTo(count).Mul(in.Sizes(step)).Unsqueeze(1).Add(upTo(in.Sizes(size)))
	cut := x.Apply("gather", places.ReshapeTo(-1), axis).Reshape(x.Dims(0, axis), count, in.Sizes(size), x.Dims(axis+1, x.Rank()))
	return cut.Transpose(slices.Concat(prim.Span(0, axis+1), prim.Span(axis+2, x.Rank()+1), []int{axis + 1}))
}
