package create

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// These draw from Paddle's distributions, but not its numbers.
var (
	standardGamma = drawing("standard_gamma(Tensor x) -> out", func(shape, _ float64) float64 { return drawGamma(shape) })
	poisson       = drawing("poisson(Tensor x) -> out", func(mean, _ float64) float64 { return drawPoisson(mean) })
	binomial      = drawing("binomial(Tensor count, Tensor prob) -> out", drawBinomial)
)

// drawing declares an op that draws a number for each element of its one or two operands.
// A parameter that is not positive and finite is its own draw, except that a negative one gives 0.
func drawing(signature string, draw func(first, second float64) float64) declare.Op {
	name, _, _ := strings.Cut(signature, "(")
	def := declare.Op{Signature: signature, Traits: op.Random, InferMeta: func(m *op.Meta) error {
		if name != "binomial" {
			return infermeta.Unchanged(m)
		}
		m.Set("out", tensor.Int64, m.Shape("count"))
		return infermeta.WantShape(m, "prob", m.Shape("count")...)
	}}
	if name == "poisson" {
		def.Legacy = []declare.Legacy{{Type: name}}
	}
	def.Kernels = []op.Kernel{op.OnHost(tensor.Reals, func(c *op.Call) error {
		const cost = 64
		params := c.Schema.Params
		out, seconds, meter := op.Out[float64](c, "out"), op.In[float64](c, params[len(params)-1].Name), pace.Of(c)
		for i, first := range op.In[float64](c, params[0].Name) {
			meter.Spend(cost)
			if out[i] = max(first, 0); first > 0 && !math.IsInf(first, 1) {
				out[i] = draw(first, seconds[i])
			}
		}
		return nil
	})}
	return def
}

// drawGamma is Marsaglia and Tsang's method.
func drawGamma(shape float64) float64 {
	if shape < 1 {
		return drawGamma(shape+1) * math.Pow(1-rand.Float64(), 1/shape)
	}
	for d := shape - 1.0/3; ; {
		x := rand.NormFloat64()
		v := math.Pow(1+x/(3*math.Sqrt(d)), 3)
		if v == 1 || v > 0 && math.Log(rand.Float64()) < x*x/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}

// fewDraws is a number of events that is cheaper to draw one by one than to halve.
const fewDraws = 16

// drawPoisson counts the arrivals before a time. It leaps over many at once, by the time of the last of them.
func drawPoisson(time float64) (count float64) {
	for time > fewDraws {
		leap := math.Floor(time * 0.875)
		taken := drawGamma(leap)
		if taken >= time {
			return count + drawBinomial(leap-1, time/taken)
		}
		count, time = count+leap, time-taken
	}
	for time -= rand.ExpFloat64(); time > 0; time -= rand.ExpFloat64() {
		count++
	}
	return count
}

// drawBinomial counts the uniform draws below p. It halves their number, by the place of the middle one.
func drawBinomial(trials, p float64) (count float64) {
	for trials = math.Floor(trials); trials > fewDraws; {
		half := math.Floor(trials/2) + 1
		below := drawGamma(half)
		if middle := 1 / (1 + drawGamma(trials+1-half)/below); middle >= p {
			trials, p = half-1, p/middle
		} else {
			count, trials, p = count+half, trials-half, (p-middle)/(1-middle)
		}
	}
	for range int(trials) {
		if rand.Float64() < p {
			count++
		}
	}
	return count
}

// topPSampling draws a token from each row of probabilities, among the likeliest that add up to its ps.
// The mode truncated counts only the part of the last of those that is needed to reach ps.
var topPSampling = declare.Op{
	Signature: `top_p_sampling(Tensor x, Tensor ps, Tensor? threshold, Tensor? topp_seed, int seed = -1, int k = 0, str mode = "truncate")
		-> out, ids, topk_scores, topk_ids`,
	Traits: op.Random,
	Legacy: []declare.Legacy{{Type: "top_p_sampling", Names: op.Names{"x": "x", "ps": "ps", "threshold": "threshold", "out": "out", "ids": "ids"}}},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 2); err != nil {
			return err
		}
		x, k := m.Shape("x"), m.Int("k")
		if k < 0 || x[1] >= 0 && max(k, 1) > x[1] {
			return fmt.Errorf("k is %d and x has the shape %v, want a token, and at least k", k, x)
		}
		for _, name := range []string{"ps", "threshold", "topp_seed"} {
			if m.Has(name) && !infermeta.Agree(m.Shape(name).Len(), x[0]) {
				return fmt.Errorf("%s has the shape %v, want a number for each of %d rows", name, m.Shape(name), x[0])
			}
		}
		m.Set("out", m.DType("x"), tensor.Shape{x[0], 1})
		m.Set("ids", tensor.Int64, tensor.Shape{x[0], 1})
		m.Set("topk_scores", m.DType("x"), tensor.Shape{x[0], k})
		m.Set("topk_ids", tensor.Int64, tensor.Shape{x[0], k})
		return nil
	},
	Symbolic: func(o *symbolic.Op) {
		x, k := o.Dims("x"), o.Int("k")
		o.Extent(x[1].Sub(dim.Of(max(k, 1))))
		for _, name := range []string{"ps", "threshold", "topp_seed"} {
			if o.Has(name) {
				x[0] = o.Unify(x[0], dim.Product(o.Dims(name)...))
			}
		}
		for result, width := range map[string]int{"out": 1, "ids": 1, "topk_scores": k, "topk_ids": k} {
			o.Set(result, x[0], dim.Of(width))
		}
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, sampleNucleus)},
}

func sampleNucleus(c *op.Call) error {
	sorted, width, k := c.EvalAll("argsort", c.Tensor("x"), -1, true, true), c.Shape("x")[1], c.Int("k")
	scores, tokens := tensor.Values[float64](sorted[0].Tensor), tensor.Values[int64](sorted[1].Tensor)
	out, ids, topScores, topIDs := op.Out[float64](c, "out"), op.Out[int64](c, "ids"), op.Out[float64](c, "topk_scores"), op.Out[int64](c, "topk_ids")
	thresholds, seeds, source := op.In[float64](c, "threshold"), op.In[int64](c, "topp_seed"), mersenne.New(c.Int("seed")+1)
	for i, mass := range op.In[float64](c, "ps") {
		row := scores[i*width:][:width]
		if seeds != nil {
			source = mersenne.New(int(seeds[i]) + 1)
		}
		if !strings.HasPrefix(c.Str("mode"), "truncate") {
			_, mass = reach(row, mass)
		}
		chosen, _ := reach(row, mersenne.Uniform(source, 0, mass))
		for thresholds != nil && chosen > 0 && row[chosen] < thresholds[i] {
			chosen--
		}
		out[i], ids[i] = row[chosen], tokens[i*width+chosen]
		copy(topScores[i*k:][:k], row)
		copy(topIDs[i*k:][:k], tokens[i*width:])
	}
	return nil
}

// reach returns the first position at which a row adds up to a mass, or else the last, and the sum up to there.
func reach(row []float64, mass float64) (position int, sum float64) {
	for sum = row[0]; sum < mass && position+1 < len(row); sum += row[position] {
		position++
	}
	return position, sum
}
