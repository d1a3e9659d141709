package composite

import (
	"math"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var rarities = []row{
	withIndex("max"), withIndex("min"),
	{signature: "npu_identity(Tensor x, int format = -1) -> out", rule: one(func(in prim.Args) term { return in.In("x").Map("assign") })},
	{signature: "shadow_feed(Tensor x, int dst_place_type) -> out", rule: one(func(in prim.Args) term { return in.In("x").Map("assign") })},
	{
		signature: "shadow_feed_tensors(Tensor[] x, int dst_place_type) -> Tensor[] out",
		rule:      one(func(in prim.Args) term { return in.Vector(in.List("x")) }),
	},
	{
		signature: "shape_broadcast(Tensor x, Tensor y) -> out", ranks: "x:1 y:1",
		rule: one(func(in prim.Args) term {
			x, y := in.In("x"), in.In("y")
			length := x.Shape().Zip("maximum", y.Shape())
			padded := func(sizes term) term {
				return prim.Concat(0, sizes.Number(1).Apply("expand", length.Sub(sizes.Shape())), sizes)
			}
			return padded(x).Is("equal", 1).Choose(padded(y), padded(x))
		}),
	},
	{
		signature: "soft_relu(Tensor x, float threshold = 40) -> out",
		rule: one(func(in prim.Args) term {
			return in.Wide("x").Map("clip", -in.Float("threshold"), in.Float("threshold")).Map("exp").Map("log1p").As(in.DType("x"))
		}),
	},
	{
		signature: `lookup_table(Tensor w, Tensor ids, bool is_sparse = false, bool is_distributed = false, int64 padding_idx = -1,
			bool remote_prefetch = false, str entry_config = "", bool is_test = false, str entry = "none", str table_class = "none",
			str[] table_names = {}, int trainer_id = 0, int slot = 0, bool grad_inplace = false, str[] epmap = {},
			int64[] height_sections = {}) -> out`,
		ranks: "ids:1-9", rule: one(func(in prim.Args) term { return lookUp(in, in.In("w")) }),
	},
	{
		signature: "lookup_table_dequant(Tensor w, Tensor ids, int64 padding_idx = -1) -> out", ranks: "w:2 ids:1-9", legacy: op.Names{},
		rule: one(func(in prim.Args) term { // a row holds the least value, the greatest, and then a byte for each element
			rows := lookUp(in, in.In("w"))
			last := rows.Rank() - 1
			low, high := part(rows, last, 0, 1), part(rows, last, 1, 2)
			levels := part(rows, last, 2, math.MaxInt32).Apply("view_dtype", tensor.Uint8).As(rows.DType())
			return levels.Mul(high.Sub(low).Times(1.0 / 256)).Add(low)
		}),
	},
	{
		signature: "dequantize_log(Tensor x, Tensor dict) -> out", legacy: op.Names{},
		rule: one(func(in prim.Args) term {
			x, magnitudes := in.In("x").As(tensor.Int64), in.In("dict").ReshapeTo(-1)
			values := elementsAt(magnitudes, x.Zip("remainder", x.Number(128)))
			return x.Is("less_than", 0).Choose(values.Neg(), values)
		}),
	},
	{signature: "lu_solve(Tensor b, Tensor lu, Tensor pivots, str trans) -> out", rule: one(solveFactored)},
	{
		signature: "accuracy_check(Tensor x, Tensor y, str fn_name, double rtol = 1e-5, double atol = 1e-8, bool equal_nan = false) -> out",
		rule: one(func(in prim.Args) term {
			near := in.In("x").Apply("isclose", in.In("y"), in.Float("rtol"), in.Float("atol"), in.Bool("equal_nan"))
			insist(near)
			return near
		}),
	},
	{
		signature: `check_numerics(Tensor tensor, str op_type = "", str var_name = "", int check_nan_inf_level = 0, int stack_height_limit = -1,
			str output_dir = "") -> stats, values`,
		rule: func(in prim.Args) []term {
			x := in.In("tensor").As(tensor.Float32).ReshapeTo(-1)
			if in.Int("check_nan_inf_level") == 0 {
				insist(x.Map("isfinite"))
			}
			counts := []term{x.Map("isnan").Apply("sum"), x.Map("isinf").Apply("sum"), x.Is("equal", 0).Apply("sum")}
			return []term{in.Build("stack", counts), in.Build("stack", []term{x.Apply("max"), x.Apply("min"), x.Apply("mean")})}
		},
	},
	{
		signature: "uniform_inplace(Tensor x, float min = -1, float max = 1, int seed = 0, int diag_num = 0, int diag_step = 0, float diag_val = 1) -> out",
		inPlace:   op.Names{"out": "x"}, traits: op.Random, legacy: op.Names{}, legacyType: "uniform_random_inplace",
		rule: one(func(in prim.Args) term { // Paddle's CPU kernel leaves out the diagonal
			return in.In("x").Shape().Apply("uniform", in.DType("x"), in.Float("min"), in.Float("max"), in.Int("seed"))
		}),
	},
	{
		signature: "gaussian_inplace(Tensor x, float mean = 0, float std = 1, int seed = 0) -> out", inPlace: op.Names{"out": "x"}, traits: op.Random,
		legacy: legacy.Verbatim("x out"),
		rule: one(func(in prim.Args) term {
			return in.In("x").Shape().Apply("gaussian", in.Float("mean"), in.Float("std"), in.Int("seed"), in.DType("x"))
		}),
	},
	{
		signature: "dirichlet(Tensor alpha) -> out", ranks: "alpha:1-9", legacy: op.Names{}, traits: op.Random,
		rule: one(func(in prim.Args) term {
			draws := in.In("alpha").As(tensor.Float64).Map("standard_gamma")
			return draws.Div(draws.Sum([]int{-1}, true)).As(in.DType("alpha"))
		}),
	},
	{
		signature: `seed(int seed = 0, bool deterministic = false, str rng_name = "", bool force_cpu = false) -> out`, legacy: op.Names{}, traits: op.Random,
		rule: one(func(in prim.Args) term {
			if seed := in.Int("seed"); seed != 0 {
				return in.Sizes(seed).As(tensor.Int32)
			}
			return in.Build("randint", 1, math.MaxInt32, []int{1}, tensor.Int32)
		}),
	},
	{
		signature: "shuffle_batch(Tensor x, Tensor seed, int startup_seed = 0) -> out, shuffle_idx, seed_out", ranks: "x:2-9",
		legacy: op.Names{}, traits: op.Random,
		rule: func(in prim.Args) []term { // row i goes to the row shuffle_idx[i]
			x := in.In("x")
			rows := x.Apply("flatten", 0, -2)
			order := rows.Dim(0).Apply("uniform", tensor.Float64).Apply("argsort").Sibling(1)
			return []term{rows.Apply("scatter", order, rows).Reshape(x.Shape()), order, in.Build("randint", 1, math.MaxInt32, []int{1})}
		},
	},
}

func withIndex(extreme string) row {
	return row{
		signature: extreme + "_with_index(Tensor x, const Scalar dim, bool keepdim = false, bool flatten = false) -> values, indices",
		rule: func(in prim.Args) []term {
			x, axes := in.In("x"), []int{in.Int("dim")}
			indices := x.Apply("arg"+extreme, axes[0], in.Bool("keepdim"), in.Bool("flatten"))
			if in.Bool("flatten") || x.Rank() == 0 {
				return []term{elementsAt(x, indices), indices}
			}
			// The gradient goes to the one element that is named, not to all that equal it.
			values := x.Apply("take_along_axis", x.Apply("arg"+extreme, axes[0], true), axes[0])
			return []term{values.Reshape(indices.Shape()), indices}
		},
	}
}

// lookUp takes ids with a last axis of size 1.
func lookUp(in prim.Args, table term) term {
	ids := in.In("ids")
	return pick(ids, ids.Rank()-1, 0).Apply("embedding", table, in.Int("padding_idx"))
}

// insist fails the run unless every element is true.
func insist(holds term) { holds.Builder().Op("assert", holds.Apply("all").ReshapeTo(1).Value) }

func solveFactored(in prim.Args) term {
	b, lu := in.In("b"), in.In("lu")
	permutation := lu.Apply("lu_unpack", in.In("pivots"))
	switch trans := in.Str("trans"); trans {
	case "N":
		return lu.Apply("triangular_solve", lu.Apply("triangular_solve", permutation.Apply("matmul", b, true), false, false, true))
	case "C":
		lu = lu.Conj()
	case "T":
	default:
		return refuse(in, `trans is %q, want "N", "T" or "C"`, trans)
	}
	return permutation.Apply("matmul", lu.Apply("triangular_solve", lu.Apply("triangular_solve", b, true, true), false, true, true))
}
