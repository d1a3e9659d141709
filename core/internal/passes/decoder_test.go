package passes_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// loop runs a step so many times, and returns the last of the values that it carries. The step gets the iteration's number.
func (g *graph) loop(iterations int, first []*ir.Value, step func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value) []*ir.Value {
	zero, end := g.Value("full", []int{1}, 0, tensor.Int64), g.Value("full", []int{1}, iterations, tensor.Int64)
	while := ir.NewOp("pd_op.while", append([]*ir.Value{g.Value("less_than", zero, end), zero}, first...), nil)
	block := while.AddRegion().Block()
	for _, v := range while.Operands()[1:] {
		block.AddArg(v.Type.Bare())
	}
	body, i := g.At(block), block.Args()[0]
	next := body.Value("scale", i, 1, 1)
	body.Yield(append([]*ir.Value{body.Value("less_than", next, end), next}, step(body, i, block.Args()[1:])...)...)
	return g.Insert(while).Results()[1:]
}

func join(b *ir.Builder, axis int, items ...*ir.Value) *ir.Value {
	return b.Value("concat", b.Combine(items...), axis)
}

// attend is attention over [batch, head, row, column]. Each of masks is applied to the scores.
func attend(b *ir.Builder, q, k, v *ir.Value, masks ...func(scores *ir.Value) *ir.Value) *ir.Value {
	scores := b.Value("matmul", q, k, false, true)
	for _, mask := range masks {
		scores = mask(scores)
	}
	return b.Value("matmul", b.Value("softmax", scores, -1), v)
}

func sizeOf(b *ir.Builder, x *ir.Value, axis int) *ir.Value {
	return b.Value("slice", b.Value("shape64", x), []int{0}, []int{axis}, []int{axis + 1}, []int{1}, []int{0})
}

func TestPruneLoops(t *testing.T) {
	check(t, []string{"prune-loops"}, []rewriting{
		{"a twin and a value that nothing reads", "less_than while {scale less_than tanh}", func(g *graph) {
			x := g.Feed(3)
			last := g.loop(3, []*ir.Value{x, x, x}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				next := b.Value("tanh", v[1])
				return []*ir.Value{next, next, b.Value("exp", v[0])}
			})
			g.Fetch(last[0], last[1])
		}},
		{"not one that starts differently, or is read afterwards", "less_than while {scale less_than add exp}", func(g *graph) {
			last := g.loop(3, []*ir.Value{g.Feed(3), g.Feed(3), g.Feed(3)}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				next := b.Value("add", v[0], v[1])
				return []*ir.Value{next, next, b.Value("exp", v[0])}
			})
			g.Fetch(last[2])
		}},
	})
}

// decoder attends to caches that grow along an axis, by as many positions as there are queries.
func decoder(iterations, past, queries int, perm []int) func(g *graph) {
	return func(g *graph) {
		axis, back := slices.Index(perm, 2), make([]int, len(perm))
		for i, from := range perm {
			back[from] = i
		}
		cache := func() *ir.Value {
			shape := []int{2, 3, past, 8}
			return g.Feed(shape[perm[0]], shape[perm[1]], shape[perm[2]], shape[perm[3]])
		}
		g.Fetch(g.loop(iterations, []*ir.Value{g.Feed(2, 3, queries, 8), cache(), cache()}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
			x := b.Value("transpose", v[0], perm)
			keys, values := join(b, axis, v[1], x), join(b, axis-4, v[2], b.Value("cos", x))
			out := attend(b, v[0], b.Value("transpose", keys, back), b.Value("transpose", values, back))
			return []*ir.Value{out, keys, values}
		})...)
	}
}

func TestAppendInPlace(t *testing.T) {
	const (
		before  = "less_than shape64 slice shape64 slice while {fused.reserve scale less_than "
		decodes = before + "transpose fused.append cos fused.append fused.attention} slice slice"
	)
	check(t, []string{"fuse-attention", "append-in-place"}, []rewriting{
		{"heads first, past two doublings", decodes, decoder(150, 1, 1, []int{0, 1, 2, 3})},
		{"positions first, from nothing", decodes, decoder(20, 0, 1, []int{0, 2, 1, 3})},
		{"along the first axis", decodes, decoder(70, 3, 1, []int{2, 0, 1, 3})},
		{"along the last axis", decodes, decoder(70, 3, 2, []int{0, 1, 3, 2})},
		{"several queries", decodes, decoder(9, 2, 11, []int{0, 1, 2, 3})},
		{"more than there is room for", decodes, decoder(5, 70, 40, []int{0, 1, 2, 3})},
		{"no iteration", decodes, decoder(0, 2, 1, []int{0, 1, 2, 3})},
		{"a mask that grows", before + "fused.append fused.append scale unsqueeze fused.attention}", func(g *graph) {
			one := g.Feed(1, 1)
			last := g.loop(70, []*ir.Value{g.Feed(1, 2, 1, 4), g.Feed(1, 2, 2, 4), g.Feed(1, 2)}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				keys, seen := join(b, 2, v[1], v[0]), join(b, 1, v[2], one)
				mask := b.Value("unsqueeze", b.Value("scale", seen, 3), []int{1, 2})
				return []*ir.Value{attend(b, v[0], keys, keys, func(s *ir.Value) *ir.Value { return b.Value("add", s, mask) }), keys, seen}
			})
			g.Fetch(last[0])
		}},
		{"its length is read", "less_than shape64 slice while {fused.reserve shape64 slice slice concat scale less_than slice cast reshape fused.append} slice", func(g *graph) {
			g.Fetch(g.loop(5, []*ir.Value{g.Feed(1, 2, 1)}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				return []*ir.Value{join(b, 1, v[0], b.Value("reshape", b.Value("cast", sizeOf(b, v[0], 1), tensor.Float32), []int{1, 1, 1}))}
			})...)
		}},
		{"not if all of it is read", "less_than while {scale less_than sum concat}", func(g *graph) {
			g.Fetch(g.loop(5, []*ir.Value{g.Feed(2)}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				return []*ir.Value{join(b, 0, v[0], b.Value("sum", v[0], []int{0}, tensor.Float32, true))}
			})...)
		}},
		{"not at the front", "less_than while {scale less_than concat}", func(g *graph) {
			x := g.Feed(1)
			g.Fetch(g.loop(5, []*ir.Value{g.Feed(2)}, func(b *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				return []*ir.Value{join(b, 0, x, v[0])}
			})...)
		}},
		{"a cache of fixed size", "less_than while {scale less_than scale set_value_with_tensor fused.attention}", func(g *graph) {
			g.Fetch(g.loop(12, []*ir.Value{g.Feed(2, 2, 1, 4), g.Feed(2, 2, 10, 4)}, func(b *ir.Builder, i *ir.Value, v []*ir.Value) []*ir.Value {
				end := b.Value("scale", i, 1, 1)
				cache := b.Value("set_value_with_tensor", v[1], v[0], i, end, []int{1}, []int{2})
				seen := b.Value("slice", cache, []int{2}, []int{0}, end)
				return []*ir.Value{attend(b, v[0], seen, seen), cache}
			})...)
		}},
	})
}

func TestGroupedHeads(t *testing.T) {
	grouped := func(queries int, repeat func(g *graph, x *ir.Value) *ir.Value) func(g *graph) {
		return func(g *graph) {
			mask := g.Feed(2, 6, queries, 2)
			g.Fetch(attend(g.Builder, g.Feed(2, 6, queries, 4), repeat(g, g.Feed(2, 2, 2, 4)), repeat(g, g.Feed(2, 2, 2, 4)),
				func(s *ir.Value) *ir.Value { return g.Value("add", s, mask) }))
		}
	}
	tiled := func(axis int, repeats ...int) func(g *graph, x *ir.Value) *ir.Value {
		return func(g *graph, x *ir.Value) *ir.Value {
			return g.Value("reshape", g.Value("tile", g.Value("unsqueeze", x, []int{axis}), repeats), []int{0, 6, -1, 4})
		}
	}
	check(t, []string{"fuse-attention"}, []rewriting{
		{"tile", "fused.attention", grouped(1, tiled(2, 1, 1, 3, 1, 1))},
		{"expand", "fused.attention", grouped(7, func(g *graph, x *ir.Value) *ir.Value {
			size := func(n int) *ir.Value { return g.Value("full", []int{}, n, tensor.Int64) }
			batch, keys := sizeOf(g.Builder, x, 0), sizeOf(g.Builder, x, 2)
			spread := g.Value("expand", g.Value("unsqueeze", x, []int{2}), []*ir.Value{batch, size(2), size(3), keys, size(4)})
			return g.Value("reshape", spread, []*ir.Value{batch, size(6), keys, size(4)})
		})},
		{"repeat_interleave", "fused.attention", grouped(5, func(g *graph, x *ir.Value) *ir.Value { return g.Value("repeat_interleave", x, 3, 1) })},
		{"not whole sets of heads", "unsqueeze tile reshape unsqueeze tile reshape fused.attention", grouped(1, tiled(1, 1, 3, 1, 1, 1))},
	})
}

func TestMasksThatReplaceScores(t *testing.T) {
	masked := func(size int, mask func(g *graph, scores, hidden *ir.Value) *ir.Value) func(g *graph) {
		return func(g *graph) {
			hidden := make([]bool, size*size)
			for i := range hidden {
				hidden[i] = i%size > i/size || i/size == 1 // the second query sees nothing
			}
			condition := g.Constant(tensor.Must(tensor.New(hidden, size, size)))
			g.Fetch(attend(g.Builder, g.Feed(1, 2, size, 4), g.Feed(1, 2, size, 4), g.Feed(1, 2, size, 20),
				func(s *ir.Value) *ir.Value { return mask(g, s, condition) }))
		}
	}
	filled := func(fill float64) func(g *graph, scores, hidden *ir.Value) *ir.Value {
		return func(g *graph, s, hidden *ir.Value) *ir.Value {
			return g.Value("masked_fill", s, hidden, g.Value("full", []int{}, fill))
		}
	}
	check(t, []string{"fuse-attention"}, []rewriting{
		{"masked_fill", "where fused.attention", masked(100, filled(-1e9))},
		{"one query at a time", "where fused.attention", masked(3, filled(-math.MaxFloat32))},
		{"as paddle.where broadcasts", "logical_not where fused.attention", masked(5, func(g *graph, s, hidden *ir.Value) *ir.Value {
			seen, fill := g.Value("logical_not", hidden), g.Value("full_like", s, -1e9)
			zeros := g.Value("add", g.Value("add", g.Value("full_like", s, 0), g.Value("full_like", fill, 0)), g.Value("cast", g.Value("full_like", seen, 0), tensor.Float32))
			condition := g.Value("cast", g.Value("add", g.Value("cast", seen, tensor.Float32), zeros), tensor.Bool)
			return g.Value("where", condition, g.Value("add", s, zeros), g.Value("add", fill, zeros))
		})},
		{"not a fill that a score could fall below", "matmul masked_fill softmax matmul", masked(5, filled(-1e4))},
	})
}

func TestCausalMasks(t *testing.T) {
	const sizes = "shape64 slice shape64 slice concat "
	causal := func(queries, keys int, mask func(g *graph, scores *ir.Value) *ir.Value) func(g *graph) {
		return func(g *graph) {
			g.Fetch(attend(g.Builder, g.Value("scale", g.Feed(1, 2, queries, 4), 0.5), g.Feed(1, 2, keys, 4), g.Feed(1, 2, keys, 3),
				func(s *ir.Value) *ir.Value { return g.Value("add", s, g.Value("triu", mask(g, s), 1)) }))
		}
	}
	check(t, []string{"fuse-attention"}, []rewriting{
		{"like the scores", sizes + "expand triu fused.attention", causal(30, 50, func(g *graph, s *ir.Value) *ir.Value { return g.Value("full_like", s, -1e4) })},
		{"of their shape", sizes + "concat slice expand triu fused.attention", causal(90, 70, func(g *graph, s *ir.Value) *ir.Value {
			return g.Value("expand", g.Value("full", []int{}, math.Inf(-1)), g.Value("slice", g.Value("shape64", s), []int{0}, []int{2}, []int{4}))
		})},
	})
}

func TestFuseRMSNorm(t *testing.T) {
	meanSquare := func(g *graph, square *ir.Value, axis int) *ir.Value {
		return g.Value("scale", g.Value("mean", square, []int{axis}, true), 1, 0.01)
	}
	check(t, []string{"fuse-rms-norm"}, []rewriting{
		{"by rsqrt", "fused.rms_norm", func(g *graph) {
			x := g.Feed(2, 3, 20)
			g.Fetch(g.Value("multiply", g.Value("multiply", g.Value("rsqrt", meanSquare(g, g.Value("pow", x, 2), -1)), x), g.Weight(20)))
		}},
		{"by division, with a weight for each row", "fused.rms_norm multiply", func(g *graph) {
			x := g.Feed(3, 3)
			g.Fetch(g.Value("multiply", g.Weight(3, 1), g.Value("divide", x, g.Value("sqrt", meanSquare(g, g.Value("multiply", x, x), 1)))))
		}},
		{"not along another axis", "square mean scale rsqrt multiply", func(g *graph) {
			x := g.Feed(3, 3)
			g.Fetch(g.Value("multiply", x, g.Value("rsqrt", meanSquare(g, g.Value("square", x), 0))))
		}},
		{"not of another tensor", "square mean scale rsqrt multiply", func(g *graph) {
			g.Fetch(g.Value("multiply", g.Feed(3, 3), g.Value("rsqrt", meanSquare(g, g.Value("square", g.Feed(3, 3)), 1))))
		}},
	})
}

func TestFuseRotary(t *testing.T) {
	rotary := func(halves func(g *graph, x *ir.Value) []*ir.Value) func(g *graph) {
		return func(g *graph) {
			x := g.Value("reshape", g.Feed(2, 3, 24), []int{0, 0, 2, 12})
			parts := halves(g, x)
			rotated := join(g.Builder, -1, g.Value("scale", parts[1], -1), parts[0])
			g.Fetch(g.Value("add", g.Value("multiply", x, g.Feed(3, 1, 12)), g.Value("multiply", g.Feed(2, 3, 1, 1), rotated)))
		}
	}
	sliced := func(starts ...int) func(g *graph, x *ir.Value) []*ir.Value {
		return func(g *graph, x *ir.Value) (parts []*ir.Value) {
			for _, start := range starts {
				parts = append(parts, g.Value("slice", x, []int{3}, []int{start}, []int{start + 6}))
			}
			return parts
		}
	}
	interleaved := func(negated int) func(g *graph) {
		return func(g *graph) {
			x := g.Value("reshape", g.Feed(2, 3, 24), []int{0, 0, 2, 12})
			half := func(first int) *ir.Value {
				return g.Value("strided_slice", x, []int{3}, []int{first}, []int{12}, []int{2})
			}
			pairs := g.Value("stack", []*ir.Value{g.Value("scale", half(negated), -1), half(1 - negated)}, -1)
			rotated := g.Value("reshape", pairs, []int{0, 0, 2, 12})
			g.Fetch(g.Value("add", g.Value("multiply", x, g.Feed(3, 1, 12)), g.Value("multiply", rotated, g.Feed(3, 1, 12))))
		}
	}
	check(t, []string{"fuse-rotary"}, []rewriting{
		{"interleaved", "reshape fused.rotary", interleaved(1)},
		{"not with the even ones negated", "reshape strided_slice scale strided_slice stack reshape multiply multiply add", interleaved(0)},
		{"slices", "reshape fused.rotary", rotary(sliced(0, 6))},
		{"a split", "reshape fused.rotary", rotary(func(g *graph, x *ir.Value) []*ir.Value { return g.Split(g.Value("split_with_num", x, 2, -1)) })},
		{"not the other way round", "reshape slice slice scale concat multiply multiply add", rotary(sliced(6, 0))},
	})
}

func TestNarrowRows(t *testing.T) {
	layer := func(g *graph, reshape ...int) *ir.Value {
		x := g.Feed(2, 5, 8)
		heads := g.Value("transpose", g.Value("reshape", x, []int{0, 0, 2, 4}), []int{0, 2, 1, 3})
		mask := g.Feed(5, 5)
		mixed := attend(g.Builder, heads, heads, heads, func(s *ir.Value) *ir.Value { return g.Value("add", s, mask) })
		x = g.Value("add", x, g.Value("reshape", g.Value("transpose", mixed, []int{0, 2, 1, 3}), reshape))
		return g.Value("add", x, g.Value("matmul", g.Value("layer_norm", x, ir.Named{"begin_norm_axis": 2}), g.Weight(8, 8)))
	}
	token := func(g *graph, x *ir.Value, start, end int) *ir.Value {
		return g.Value("slice", x, []int{1}, []int{start}, []int{end}, []int{1}, []int{1})
	}
	const (
		whole    = "reshape transpose matmul add softmax matmul transpose reshape add layer_norm matmul add slice"
		narrowed = "reshape transpose slice matmul slice add softmax matmul transpose reshape slice add layer_norm matmul add slice"
	)
	check(t, []string{"narrow-rows"}, []rewriting{
		{"the first token", narrowed, func(g *graph) { g.Fetch(token(g, layer(g, 0, 0, 8), 0, 1)) }},
		{"the last token", narrowed, func(g *graph) { g.Fetch(token(g, layer(g, 0, 0, 8), -1, math.MaxInt32)) }},
		{"back to a reshape that names the length", "reshape transpose matmul add softmax matmul transpose reshape slice slice add layer_norm matmul add slice", func(g *graph) {
			g.Fetch(token(g, layer(g, -1, 5, 8), -1, 0))
		}},
		{"not another token", whole, func(g *graph) { g.Fetch(token(g, layer(g, 0, 0, 8), 1, 2)) }},
		{"not both ends", whole + " slice", func(g *graph) {
			x := layer(g, 0, 0, 8)
			g.Fetch(token(g, x, 0, 1), token(g, x, -1, 0))
		}},
		{"not if the rest is read", whole, func(g *graph) {
			x := layer(g, 0, 0, 8)
			g.Fetch(token(g, x, 0, 1), x)
		}},
		{"not through an op that mixes rows", "softmax slice tanh slice", func(g *graph) {
			g.Fetch(token(g, g.Value("tanh", g.Value("softmax", g.Feed(2, 5, 3), 1)), 0, 1))
		}},
	})
}

func TestReserveWithAKnownLength(t *testing.T) {
	g := newGraph(t)
	reserve := ir.NewOp("fused.reserve", []*ir.Value{g.Feed(3), g.Value("full", []int{1}, 3, tensor.Int64)}, ir.Attrs{"axes": ir.AsArray(ir.IntArray{0})})
	g.Fetch(g.Insert(reserve).Result(0))
	require.NoError(t, g.Err())
	session, err := core.NewSession(g.Model, core.Options{Unoptimized: true})
	require.NoError(t, err)
	outputs, err := session.Run(t.Context(), g.Inputs)
	require.NoError(t, err)
	for _, x := range g.Inputs {
		require.Equal(t, tensor.Values[float32](x), tensor.Values[float32](outputs[0])[:3])
	}
}

// BenchmarkDecoder gives the time of an iteration of a tiny decoder, and that time without attention's own.
func BenchmarkDecoder(b *testing.B) {
	const width, heads = 32, 2
	for _, iterations := range []int{32, 128, 512, 2048} {
		b.Run(fmt.Sprint(iterations), func(b *testing.B) {
			g := newGraph(b)
			weights, empty := []*ir.Value{g.Weight(width, width), g.Weight(width, width), g.Weight(width, width), g.Weight(width, width)}, g.Feed(1, heads, 0, width/heads)
			g.Fetch(g.loop(iterations, []*ir.Value{g.Feed(1, width), empty, empty}, func(body *ir.Builder, _ *ir.Value, v []*ir.Value) []*ir.Value {
				project := func(i int) *ir.Value {
					return body.Value("reshape", body.Value("matmul", v[0], weights[i]), []int{1, heads, 1, width / heads})
				}
				keys, values := join(body, 2, v[1], project(1)), join(body, 2, v[2], project(2))
				mixed := body.Value("reshape", attend(body, project(0), keys, values), []int{1, width})
				return []*ir.Value{body.Value("tanh", body.Value("add", body.Value("matmul", mixed, weights[3]), v[0])), keys, values}
			})[0])
			require.NoError(b, g.Err())
			session, err := core.NewSession(g.Model, core.Options{Threads: 1})
			require.NoError(b, err)
			for b.Loop() {
				_, err = session.Run(b.Context(), g.Inputs)
				require.NoError(b, err)
			}
			each := float64(b.Elapsed().Nanoseconds()) / float64(b.N*iterations)
			b.ReportMetric(each, "ns/iteration")
			b.ReportMetric(each-attentionTime(b, session, g.Inputs)/float64(iterations), "ns/iteration-but-attention")
		})
	}
}

// attentionTime returns the least nanoseconds that attention takes in a few runs.
func attentionTime(b *testing.B, session *core.Session, inputs map[string]*tensor.Tensor) float64 {
	least := math.Inf(1)
	for range 5 {
		timings, err := session.Profile(b.Context(), inputs)
		require.NoError(b, err)
		total := 0.0
		for _, timing := range timings {
			if timing.Op == "fused.attention" {
				total += float64(timing.Time.Nanoseconds())
			}
		}
		least = min(least, total)
	}
	return least
}
