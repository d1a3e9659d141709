package collective

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func movers() []declare.Op {
	const root, rank = "int root = 0", "int rank = 0"
	partial := shapeKeeping("partial_allgather", nranks, rank, ring, calcStream)
	partial.InferMeta = func(m *op.Meta) error {
		m.SetLike("out", "x")
		return checkPart(m, m.Shape("x"), "rank", "nranks")
	}
	split := unary("c_split", withRank(inferScattered(-1)), rank, nranks, ring, calcStream, "bool use_model_parallel = true")
	return []declare.Op{
		local(shapeKeeping("nop"), lowering.View),
		local(shapeKeeping("c_identity", ring, modelParallel), lowering.View),
		local(withoutStream(split), op.OnHost(tensor.AllDTypes, splitColumns)),
		communicating(shapeKeeping("broadcast", ring, root), fromRoot(driver.BroadcastRoot)),
		communicating(dropped(shapeKeeping("c_broadcast", ring, root, calcStream)), fromRoot(driver.BroadcastRoot)),
		communicating(unary("c_scatter", inferScattered(0), ring, root, "int nranks = 0", calcStream), fromRoot(driver.ScatterRoot)),
		communicating(unary("all_gather", inferGathered(0), ring, nranks), gatherRows),
		communicating(dropped(unary("c_allgather", inferGathered(0), ring, nranks, calcStream)), gatherRows),
		communicating(unary("c_concat", withRank(inferGathered(-1)), rank, nranks, ring, modelParallel), gatherColumns),
		communicating(withoutStream(partial), gatherParts),
		communicating(unary("barrier", inferBarrier, ring), barrier),
	}
}

// local gives a kernel to an op that needs no other rank.
func local(def declare.Op, kernel op.Kernel) declare.Op {
	def.Kernels = []op.Kernel{kernel}
	return def
}

func fromRoot(pattern driver.Pattern) func(*onRing) error {
	return func(r *onRing) error {
		root, err := r.position("root")
		if err != nil {
			return err
		}
		return r.move(pattern, root, r.Tensor("x").Bytes(), r.Result("out").Bytes())
	}
}

func gatherRows(r *onRing) error {
	return r.move(driver.AllGather, 0, r.Tensor("x").Bytes(), r.Result("out").Bytes())
}

// gatherParts takes from each rank the part of x that has its number.
func gatherParts(r *onRing) error {
	if rank := r.Int("rank"); rank != r.self {
		return fmt.Errorf("the attribute rank is %d, want this rank's position in ring %d, %d", rank, r.intent.Ring, r.self)
	}
	return r.move(driver.AllGather, 0, part(r.Tensor("x"), r.self, r.size), r.Result("out").Bytes())
}

func gatherColumns(r *onRing) error {
	x, out := r.Tensor("x"), r.Result("out").Bytes()
	stacked := memory.MustAllocate(len(out))
	if err := r.move(driver.AllGather, 0, x.Bytes(), stacked); err != nil {
		return err
	}
	rows, width := rowsOf(x)
	r.For(rows, width*r.size, func(start, end int) {
		for row := start; row < end; row++ {
			for member := range r.size {
				copy(out[(row*r.size+member)*width:][:width], stacked[(member*rows+row)*width:])
			}
		}
	})
	return nil
}

// splitColumns goes by the attribute rank, as Paddle does, whichever rank runs it.
func splitColumns(c *op.Call) error {
	x, out := c.Tensor("x").Bytes(), c.Result("out")
	rank, count := c.Int("rank"), c.Int("nranks")
	rows, width := rowsOf(out)
	c.For(rows, width, func(start, end int) {
		for row := start; row < end; row++ {
			copy(out.Bytes()[row*width:][:width], x[(row*count+rank)*width:])
		}
	})
	return nil
}

// rowsOf returns the number of runs along a tensor's last dimension, and the bytes in one.
func rowsOf(t *tensor.Tensor) (rows, width int) {
	if t.Len() == 0 {
		return 0, 0
	}
	last := 1
	if shape := t.Shape(); len(shape) > 0 {
		last = shape[len(shape)-1]
	}
	return t.Len() / last, last * t.DType().Size()
}

func barrier(r *onRing) error {
	clear(r.Result("out").Bytes())
	return r.rank.Together(r.Context(), &r.intent, nil)
}

func inferBarrier(m *op.Meta) error {
	m.Set("out", tensor.Int32, nil)
	return nil
}

// withRank also checks the attribute rank.
func withRank(infer func(*op.Meta) error) func(*op.Meta) error {
	return func(m *op.Meta) error { return cmp.Or(infer(m), checkIndex(m, "rank", "nranks")) }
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
