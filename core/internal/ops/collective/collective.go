// Package collective declares the ops that move tensors between the ranks of a distributed program.
package collective

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations. Every one has a side effect: all ranks must reach it, in one order.
func Defs() []op.Def {
	defs := slices.Concat(reductions(), movers(), pointToPoint(), []op.Def{barrier})
	for i := range defs {
		defs[i].Traits |= op.SideEffect
	}
	return defs
}

// dropped marks an op that Paddle 3.2.2 no longer has.
func dropped(def op.Def) op.Def {
	def.Traits |= op.Unsaved
	return def
}

// withoutStream marks an op from which Paddle 3.2.2 has dropped use_calc_stream.
func withoutStream(def op.Def) op.Def {
	def.UnsavedAttrs = []string{"use_calc_stream"}
	return def
}

// Attributes that many of the ops share.
const (
	ring          = "int ring_id = 0"
	calcStream    = "bool use_calc_stream = false"
	modelParallel = "bool use_calc_stream = true, bool use_model_parallel = true"
)

// declare returns an op whose legacy form has the same name.
func declare(signature string, infer func(*op.Meta) error) op.Def {
	name, _, _ := strings.Cut(signature, "(")
	return op.Def{Signature: signature, Legacy: []op.Legacy{{Type: name}}, InferMeta: infer}
}

// unary returns an op from x to out.
func unary(name string, infer func(*op.Meta) error, attrs ...string) op.Def {
	return declare(name+"(Tensor x, "+strings.Join(attrs, ", ")+") -> out", infer)
}

// shapeKeeping returns an op whose result is like its operand, and may overwrite it.
func shapeKeeping(name string, attrs ...string) op.Def {
	def := unary(name, infermeta.Unchanged, attrs...)
	def.InPlace = op.Names{"out": "x"}
	// In Paddle 2.6.2 some of these work only in place.
	def.Legacy[0].Export = func(in *op.Args, m *legacy.Export) {
		for slot, out := range m.Outputs {
			m.Previous[slot] = in.Value("x")
			for input := range m.Inputs {
				m.Inputs[input] = out
			}
		}
	}
	return def
}

func reductions() []op.Def {
	defs := []op.Def{
		shapeKeeping("reduce", ring, "int root_id = 0", "int reduce_type = 0"),
		shapeKeeping("all_reduce", ring, "int reduce_type = 0"),
	}
	for _, kind := range []string{"max", "min", "prod", "sum"} {
		all := shapeKeeping("c_allreduce_"+kind, ring, calcStream, "bool use_model_parallel = false")
		all.Legacy[0].Import = refuseCond
		if kind != "sum" {
			all = dropped(all)
		}
		defs = append(defs, all, dropped(shapeKeeping("c_reduce_"+kind, ring, "int root_id = 0", calcStream)))
	}
	return defs
}

func refuseCond(m *legacy.Import) {
	if m.Input("Cond") != nil {
		m.B.Fail(errors.New("the input Cond has no counterpart in PIR"))
	}
}

func movers() []op.Def {
	const ranks, rank = "int nranks = 1", "int rank = 0"
	return []op.Def{
		local(shapeKeeping("nop")),
		local(shapeKeeping("c_identity", ring, modelParallel)),
		shapeKeeping("broadcast", ring, "int root = 0"),
		dropped(shapeKeeping("c_broadcast", ring, "int root = 0", calcStream)),
		withoutStream(shapeKeeping("partial_allgather", ranks, rank, ring, calcStream)),
		unary("all_gather", inferGathered(0), ring, ranks),
		dropped(unary("c_allgather", inferGathered(0), ring, ranks, calcStream)),
		unary("c_concat", inferGathered(-1), rank, ranks, ring, modelParallel),
		dropped(unary("c_reducescatter", inferScattered(0), ring, ranks, calcStream)),
		unary("c_scatter", inferScattered(0), ring, "int root = 0", "int nranks = 0", calcStream),
		withoutStream(unary("c_split", inferScattered(-1), rank, ranks, ring, calcStream, "bool use_model_parallel = true")),
	}
}

// local gives a kernel to an op that needs no other rank.
func local(def op.Def) op.Def {
	def.Kernels = []op.Kernel{op.View}
	return def
}

// maxRanks keeps sizes from overflowing.
const maxRanks = 1 << 20

func inferGathered(axis int) func(*op.Meta) error {
	return inferResized(axis, func(size, ranks int) (int, error) { return size * ranks, nil })
}

func inferScattered(axis int) func(*op.Meta) error {
	return inferResized(axis, func(size, ranks int) (int, error) {
		if size%ranks != 0 {
			return 0, fmt.Errorf("x has %d elements along the axis %d, want a multiple of nranks, %d", size, axis, ranks)
		}
		return size / ranks, nil
	})
}

// inferResized changes the first dimension, or with the axis -1 the last.
func inferResized(axis int, resize func(size, ranks int) (int, error)) func(*op.Meta) error {
	return func(m *op.Meta) (err error) {
		shape, ranks := slices.Clone(m.Shape("x")), m.Int("nranks")
		if ranks < 1 || ranks > maxRanks {
			return fmt.Errorf("nranks is %d, want 1 to %d", ranks, maxRanks)
		}
		if len(shape) == 0 {
			shape = tensor.Shape{1}
		}
		if i := (axis + len(shape)) % len(shape); shape[i] != tensor.Unknown {
			shape[i], err = resize(shape[i], ranks)
		}
		m.Set("out", m.DType("x"), shape)
		return err
	}
}

func pointToPoint() []op.Def {
	const (
		peer     = ring + ", int peer = 0"
		expected = peer + ", DataType dtype = float32, int[] out_shape = {}"
		part     = "int num = 1, int id = 0"
		dynamic  = calcStream + ", bool dynamic_shape = false"
	)
	sent := func(*op.Meta) error { return nil }
	received := func(m *op.Meta) error {
		m.Set("out", m.DataType("dtype"), m.Ints("out_shape"))
		return nil
	}
	return []op.Def{
		declare("send_v2(Tensor x, "+peer+", "+dynamic+")", sent),
		withoutStream(declare("partial_send(Tensor x, "+peer+", "+calcStream+", "+part+")", sent)),
		declare("partial_recv("+expected+", "+part+") -> out", received),
		declare("recv_v2("+expected+", "+dynamic+") -> out", func(m *op.Meta) error {
			if !m.Bool("dynamic_shape") {
				return received(m)
			}
			m.Set("out", m.DataType("dtype"), infermeta.UnknownShape(max(len(m.Ints("out_shape")), m.Declared("out").Rank())))
			return nil
		}),
	}
}

var barrier = unary("barrier", func(m *op.Meta) error {
	m.Set("out", tensor.Int32, nil)
	return nil
}, ring)
