package transporttest

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// long is a length that a transport splits among its ranks unevenly.
const long = 9001

// combiners is in the order of reduce_type.
var combiners = []struct {
	name    string
	combine func(a, b int) int
}{
	{"sum", func(a, b int) int { return a + b }},
	{"max", func(a, b int) int { return max(a, b) }},
	{"min", func(a, b int) int { return min(a, b) }},
	{"prod", func(a, b int) int { return a * b }},
}

// combined returns the combination of what all ranks hold at an index.
func (s suite) combined(reduceType, i int) int {
	total := element(0, i)
	for rank := 1; rank < s.size; rank++ {
		total = combiners[reduceType].combine(total, element(rank, i))
	}
	return total
}

func (s suite) reductions(t *testing.T) {
	s.succeed(t, func(r rank) error {
		eachDType(func(dtype tensor.DType) {
			for reduceType, c := range combiners {
				if !tensor.Complexes.Has(dtype) || c.name == "sum" || c.name == "prod" {
					s.reduceEveryWay(t, r, dtype, reduceType, 5, 7)
				}
			}
			share := filled(dtype, []int{2, 9}, func(i int) int { return s.combined(0, r.ID()*18+i) })
			r.expect(t, share, held(dtype, r.ID(), 2*s.size, 9), "c_reducescatter", ir.Named{"nranks": s.size})
		})
		for _, shape := range [][]int{{}, {0, 3}, {long}} {
			s.reduceEveryWay(t, r, tensor.Float64, 0, shape...)
		}
		share := filled(tensor.Int64, []int{long}, func(i int) int { return s.combined(0, r.ID()*long+i) })
		r.expect(t, share, held(tensor.Int64, r.ID(), s.size*long), "c_reducescatter", ir.Named{"nranks": s.size})
		s.reduceOddly(t, r)
		return nil
	})
}

func (s suite) reduceEveryWay(t *testing.T, r rank, dtype tensor.DType, reduceType int, shape ...int) {
	x, total := held(dtype, r.ID(), shape...), filled(dtype, shape, func(i int) int { return s.combined(reduceType, i) })
	root, name, atRoot := reduceType%s.size, combiners[reduceType].name, x
	if r.ID() == root {
		atRoot = total
	}
	r.expect(t, total, x, "c_allreduce_"+name)
	r.expect(t, total, x, "all_reduce_", ir.Named{"reduce_type": reduceType})
	r.expect(t, atRoot, x, "c_reduce_"+name+"_", ir.Named{"root_id": root, "use_calc_stream": true})
	r.expect(t, atRoot, x, "reduce", ir.Named{"root_id": root, "reduce_type": reduceType})
}

func (s suite) reduceOddly(t *testing.T, r rank) {
	const average, anyOf, allOf = 4, 5, 6
	id, size := r.ID(), s.size
	r.expect(t, tensor.Vector(float32(size-1)/2), floats(id), "all_reduce", ir.Named{"reduce_type": average})
	r.expect(t, floats((size-1)/2).As(tensor.Int64), floats(id).As(tensor.Int64), "all_reduce", ir.Named{"reduce_type": average})
	r.expect(t, floats(0, 1, 1), floats(0, -id, -3), "all_reduce", ir.Named{"reduce_type": anyOf})
	r.expect(t, floats(0, 0, 1), floats(0, -id, -3), "all_reduce", ir.Named{"reduce_type": allOf})
	for dtype, large := range []int{tensor.Uint8: 200, tensor.Int8: 100, tensor.Int16: 30_000, tensor.Int32: 2e9} {
		if large > 0 { // integers wrap
			each := func(value int) *tensor.Tensor {
				return filled(tensor.DType(dtype), []int{200}, func(int) int { return value })
			}
			r.expect(t, each(large*size), each(large), "all_reduce")
		}
	}
}

func (s suite) movers(t *testing.T) {
	s.succeed(t, func(r rank) error {
		eachDType(func(dtype tensor.DType) { s.moveEveryWay(t, r, dtype, 5) })
		s.moveEveryWay(t, r, tensor.Float32, 0)
		s.moveEveryWay(t, r, tensor.Int16, long)
		r.expect(t, filled(tensor.Int64, []int{s.size}, func(i int) int { return i }), tensor.Scalar(int64(r.ID())), "all_gather", ir.Named{"nranks": s.size})
		r.expect(t, tensor.Scalar[int32](0), floats(1), "barrier")
		return nil
	})
}

func (s suite) moveEveryWay(t *testing.T, r rank, dtype tensor.DType, width int) {
	id, n, root := r.ID(), s.size, s.size-1
	x, size := held(dtype, id, n, width), n*width
	nranks, placed := ir.Named{"nranks": n}, ir.Named{"nranks": n, "rank": id}
	want := func(rows, columns int, at func(i int) int) *tensor.Tensor {
		return filled(dtype, []int{rows, columns}, at)
	}

	for _, name := range []string{"broadcast", "broadcast_", "c_broadcast", "c_broadcast_"} {
		r.expect(t, held(dtype, root, n, width), x, name, ir.Named{"root": root})
	}
	for _, name := range []string{"nop", "c_identity", "c_identity_"} {
		r.expect(t, x, x, name)
	}
	for _, name := range []string{"all_gather", "c_allgather"} {
		r.expect(t, want(n*n, width, func(i int) int { return element(i/size, i%size) }), x, name, nranks)
	}
	for _, name := range []string{"partial_allgather", "partial_allgather_"} {
		r.expect(t, want(n, width, func(i int) int { return element(i/width, i) }), x, name, placed)
	}
	r.expect(t, want(1, width, func(i int) int { return element(root, id*width+i) }), x, "c_scatter", ir.Named{"root": root, "nranks": n})
	joined := want(n, size, func(i int) int { return element(i%size/width, i/size*width+i%width) })
	r.expect(t, joined, x, "c_concat", placed)
	r.expect(t, x, joined, "c_split", placed)
}

// sends go round the ring: everyone sends before receiving.
func (s suite) sends(t *testing.T) {
	s.succeed(t, func(r rank) error {
		pass := func(want, x *tensor.Tensor, send, receive string, both, expected ir.Named) {
			p := program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
				b.Op(send, x, with(both, ir.Named{"peer": r.next()}))
				got := b.Value(receive, with(both, expected, ir.Named{"peer": r.previous(), "dtype": x.Type.DType}))
				return []*ir.Value{b.Value("assign", got)}
			}}
			r.expectOf(t, p, x, receive, want)
		}
		eachDType(func(dtype tensor.DType) {
			x, theirs, sized := held(dtype, r.ID(), 3, 4), held(dtype, r.previous(), 3, 4), ir.Named{"out_shape": []int{3, 4}}
			pass(theirs, x, "send_v2", "recv_v2", nil, sized)
			pass(theirs, x, "send_v2", "recv_v2", ir.Named{"use_calc_stream": true}, sized)
			middle := filled(dtype, []int{3, 4}, func(i int) int { return element(r.previous(), i) * (i / 4 % 2) })
			pass(middle, x, "partial_send", "partial_recv", ir.Named{"num": 3, "id": 1}, sized)
		})
		pass(held(tensor.Int32, 0, r.previous(), 2), held(tensor.Int32, 0, r.ID(), 2), "send_v2", "recv_v2", ir.Named{"dynamic_shape": true}, nil)
		return nil
	})
}

func with(sets ...ir.Named) ir.Named {
	all := ir.Named{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// rings puts the even ranks in one ring and the odd in another, each in falling order, and all of them in a third.
func (s suite) rings(t *testing.T) {
	rings := map[int][]int{}
	for id := s.size - 1; id >= 0; id-- {
		rings[1+id%2], rings[3] = append(rings[1+id%2], id), append(rings[3], id)
	}
	s.succeed(t, func(r rank) error {
		expect := func(want *tensor.Tensor, name string, attrs ir.Named) {
			p := oneOp(name, attrs)
			p.options.Rings = rings
			r.expectOf(t, p, floats(r.ID()), name, want)
		}
		for _, ring := range []int{1 + r.ID()%2, 3} {
			expect(floats(rings[ring]...), "all_gather", ir.Named{"ring_id": ring, "nranks": len(rings[ring])})
			expect(floats(rings[ring][0]), "broadcast", ir.Named{"ring_id": ring, "root": 0})
		}
		expect(floats(s.size*(s.size-1)/2), "all_reduce", ir.Named{"ring_id": 9})

		bad := oneOp("all_reduce")
		bad.options.Rings = map[int][]int{0: {0, s.size}}
		_, err := r.run(bad, floats(1))
		assert.ErrorContains(t, err, "want distinct ones from 0 to")
		return nil
	})
}
