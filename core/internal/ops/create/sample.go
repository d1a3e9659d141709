package create

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/kernel/order"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The ops of this file have no seed.

// unseeded returns a generator for one call. It is faster than the one that package rand shares among threads.
func unseeded() *rand.PCG { return rand.NewPCG(rand.Uint64(), rand.Uint64()) }

// below draws from 0 up to, but not including, n. The numbers' chances differ by n/2⁶⁴ of themselves, which is not worth a second draw.
func below(source *rand.PCG, n int64) int64 {
	high, _ := bits.Mul64(source.Uint64(), uint64(n))
	return int64(high)
}

var randint = declare.Op{
	Signature: "randint(int low, int high, IntArray shape, DataType dtype = int64, Place place = any) -> out",
	Traits:    op.Random | op.Primitive,
	Legacy:    []declare.Legacy{{Type: "randint", Names: op.Names{"shape": shapeSlots}}},
	InferMeta: func(m *op.Meta) error {
		if low, high := m.Int("low"), m.Int("high"); low >= high {
			return fmt.Errorf("low is %d, want less than high, which is %d", low, high)
		}
		return inferShaped(m)
	},
	Symbolic: symbolic.Shaped("shape"),
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		low, high, source := int64(c.Int("low")), int64(c.Int("high")), unseeded()
		inPieces(c, op.Out[int64](c, "out"), func(piece []int64) {
			for i := range piece {
				piece[i] = low + below(source, high-low)
			}
		})
		return nil
	})},
}

var randperm = declare.Op{
	Signature: "randperm(int n, DataType dtype = int64, Place place = any) -> out",
	Traits:    op.Random,
	Legacy:    []declare.Legacy{{Type: "randperm"}},
	InferMeta: inferPoints("n"),
	Kernels: []op.Kernel{op.OnHost(tensor.Reals, func(c *op.Call) error {
		out, source, done := op.Out[int64](c, "out"), unseeded(), 0
		inPieces(c, out, func(piece []int64) {
			// Drawing ahead lets the cache misses of the swaps overlap.
			for i := range piece {
				piece[i] = below(source, int64(done+i+1))
			}
			for i, other := range piece {
				piece[i] = out[other]
				out[other] = int64(done + i)
			}
			done += len(piece)
		})
		return nil
	})},
}

var bernoulli = declare.Op{
	Signature: "bernoulli(Tensor x) -> out",
	Traits:    op.Random | op.Primitive,
	Legacy:    []declare.Legacy{{Type: "bernoulli"}},
	InferMeta: infermeta.Unchanged,
	Symbolic:  symbolic.Unchanged,
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		out := op.Out[bool](c, "out")
		meter := pace.Of(c)
		for i, p := range op.In[float64](c, "x") {
			meter.Spend(1)
			if !(p >= 0 && p <= 1) {
				return fmt.Errorf("x holds the probability %v, want from 0 to 1", p)
			}
			out[i] = rand.Float64() < p
		}
		return nil
	})},
	Gradient: adjoint.Zero,
}

var exponential = declare.Op{
	Signature: "exponential_(Tensor x, float lam = 1) -> out",
	Traits:    op.Random,
	InPlace:   op.Names{"out": "x"},
	Legacy:    []declare.Legacy{{Type: "exponential", Names: op.Names{"lam": "lambda"}}},
	InferMeta: infermeta.Unchanged,
	Symbolic:  symbolic.Unchanged,
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		rate, random := c.Float("lam"), rand.New(unseeded())
		inPieces(c, op.Out[float64](c, "out"), func(piece []float64) {
			for i := range piece {
				piece[i] = random.ExpFloat64() / rate
			}
		})
		return nil
	})},
}

var gumbelSoftmax = declare.Op{
	Signature: "gumbel_softmax(Tensor x, float temperature = 1, bool hard = false, int axis = -1) -> out",
	Traits:    op.Random,
	Legacy:    []declare.Legacy{{Type: "gumbel_softmax"}},
	InferMeta: func(m *op.Meta) error {
		_, err := infermeta.Axis(m.Int("axis"), m.Type("x").Rank())
		return cmp.Or(err, infermeta.Unchanged(m))
	},
	Symbolic:  symbolic.Unchanged,
	Decompose: decomposeGumbelSoftmax,
}

var decomposeGumbelSoftmax = prim.One(func(in prim.Args) prim.Term {
	const leastDraw = 1e-5 // as in Paddle
	x, axis := in.Wide("x"), in.Int("axis")
	noise := in.Build("uniform", x.Shape(), x.DType(), leastDraw, 1).Map("log").Neg().Map("log").Neg()
	soft := x.Add(noise).Times(1/in.Float("temperature")).Map("softmax", axis)
	if !in.Bool("hard") || x.Rank() == 0 {
		return soft
	}
	return soft.Zeros().Apply("put_along_axis", soft.Apply("argmax", axis, true), x.Number(1), axis)
})

var multinomial = declare.Op{
	Signature: "multinomial(Tensor x, Scalar(int) num_samples = 1, bool replacement = false) -> out",
	Traits:    op.Random,
	Legacy:    []declare.Legacy{{Type: "multinomial"}},
	InferMeta: func(m *op.Meta) error {
		samples, err := infermeta.Size(m, "num_samples")
		if err = cmp.Or(err, infermeta.WantRank(m, "x", 1, 2)); err == nil {
			m.Set("out", tensor.Int64, infermeta.With(m.Shape("x"), m.Type("x").Rank()-1, samples))
		}
		return err
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", symbolic.With(o.Dims("x"), -1, o.Extents("num_samples")[0])...) },
	Kernels:  []op.Kernel{op.OnHost(tensor.Floats, runMultinomial)},
}

func runMultinomial(c *op.Call) error {
	weights, out, samples := op.In[float64](c, "x"), op.Out[int64](c, "out"), c.Int("num_samples")
	if c.DType("x") == tensor.Float64 {
		weights = slices.Clone(weights) // any other dtype has been copied already
	}
	classes, draw, needed := c.Shape("x")[c.Type("x").Rank()-1], drawDistinct, samples
	if c.Bool("replacement") || samples == 1 {
		draw, needed = drawFreely, 1
	}
	for ; len(out) > 0; weights, out = weights[classes:], out[samples:] {
		possible := 0
		for _, weight := range weights[:classes] {
			if !(weight >= 0 && weight <= math.MaxFloat64) {
				return fmt.Errorf("x holds the weight %v, want a finite one that is not negative", weight)
			}
			if weight > 0 {
				possible++
			}
		}
		if possible < needed {
			return fmt.Errorf("a row of x has %d positive weights, want at least %d", possible, needed)
		}
		c.Checkpoint()
		draw(c, out[:samples], weights[:classes])
	}
	return nil
}

// drawFreely takes the weights, and overwrites them with their running sums.
func drawFreely(c *op.Call, out []int64, sums []float64) {
	total := 0.0
	for i, weight := range sums {
		total += weight
		sums[i] = total
	}
	inPieces(c, out, func(piece []int64) {
		for i := range piece {
			class, _ := slices.BinarySearch(sums, (1-rand.Float64())*total)
			piece[i] = int64(class)
		}
	})
}

// drawDistinct lets the classes race: each arrives after an exponential time, at the rate of its weight.
func drawDistinct(c *op.Call, out []int64, weights []float64) {
	times, meter := memory.Make[order.Entry](len(weights)), pace.Of(c)
	for i, weight := range weights {
		meter.Spend(1)
		times[i] = order.Entry{Key: order.Key(rand.ExpFloat64() / weight), Position: i}
	}
	for i, first := range order.Smallest(meter, times, len(out), true) {
		out[i] = int64(first.Position)
	}
}
