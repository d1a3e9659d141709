package sequence

import (
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var sequencePool = declare.Op{
	Signature: `sequence_pool(Tensor x, bool is_test = false, str pooltype = "AVERAGE", float pad_value = 0) -> out, intermediate max_index`,
	Legacy:    []declare.Legacy{{Type: "sequence_pool", Export: legacy.Ignoring("is_test")}},
	InferMeta: inferSequencePool,
	Symbolic: func(o *symbolic.Op) {
		out := symbolic.With(o.Dims("x"), 0, o.DataDependent())
		o.Set("out", out...)
		o.Set("max_index", out...)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, runSequencePool)},
}

var sequenceSoftmax = declare.Op{
	Signature: "sequence_softmax(Tensor x) -> out",
	Legacy:    []declare.Legacy{{Type: "sequence_softmax"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		return wantColumn(m, "x")
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, runSequenceSoftmax)},
}

// poolByType combines the values that one feature takes in a sequence, of which there is at least one.
var poolByType = map[string]func(values []float64) float64{
	"SUM":     sum,
	"AVERAGE": func(values []float64) float64 { return sum(values) / float64(len(values)) },
	"SQRT":    func(values []float64) float64 { return sum(values) / math.Sqrt(float64(len(values))) },
	"MAX":     slices.Max[[]float64],
	"FIRST":   func(values []float64) float64 { return values[0] },
	"LAST":    func(values []float64) float64 { return values[len(values)-1] },
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// wantColumn checks that an operand has one value in each row.
func wantColumn(m *op.Meta, operand string) error {
	if shape := m.Shape(operand); len(shape) == 0 || !infermeta.Agree(shape[1:].Len(), 1) {
		return fmt.Errorf("%s has the shape %v, want one value in each row", operand, shape)
	}
	return nil
}

func inferSequencePool(m *op.Meta) error {
	if poolByType[m.Str("pooltype")] == nil {
		return fmt.Errorf("pooltype is %q, want SUM, AVERAGE, SQRT, MAX, FIRST or LAST", m.Str("pooltype"))
	}
	if err := wantRows(m.Args, "x"); err != nil {
		return err
	}
	x := m.Type("x")
	shape, outer := infermeta.With(x.Shape, 0, tensor.Unknown), x.LoD
	if last := len(x.LoD) - 1; last >= 0 {
		shape[0], outer = len(x.LoD[last])-1, x.LoD[:last]
	}
	setDivided(m, "out", x.DType, shape, outer...)
	setDivided(m, "max_index", tensor.Int32, shape)
	return nil
}

func runSequencePool(c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "x")
	if err != nil {
		return err
	}
	width, pool, padding := c.Shape("x")[1:].Len(), poolByType[c.Str("pooltype")], c.Float("pad_value")
	x, out, rows := op.In[float64](c, "x"), op.Out[float64](c, "out"), op.Out[int32](c, "max_index")
	isMax := c.Str("pooltype") == "MAX"
	c.For(len(sequences), len(x)/max(len(sequences), 1), func(first, end int) {
		var values []float64
		for at := first * width; at < end*width; at++ {
			s := sequences[at/width]
			values = values[:0]
			for row := range s.count {
				values = append(values, x[(s.start+row)*width+at%width])
			}
			if s.count == 0 {
				out[at], rows[at] = padding, -1
			} else if out[at] = pool(values); isMax {
				rows[at] = int32(s.start + slices.Index(values, out[at]))
			}
		}
	})
	return nil
}

func runSequenceSoftmax(c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "x")
	if err != nil {
		return err
	}
	x, out := op.In[float64](c, "x"), op.Out[float64](c, "out")
	for _, s := range sequences {
		if s.count == 0 {
			continue
		}
		values, shares := x[s.start:][:s.count], out[s.start:][:s.count]
		largest := slices.Max(values)
		for i, value := range values {
			shares[i] = math.Exp(value - largest)
		}
		total := sum(shares)
		for i := range shares {
			shares[i] /= total
		}
	}
	return nil
}
