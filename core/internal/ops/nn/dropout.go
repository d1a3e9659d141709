package nn

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var dropout = declare.Op{
	Signature: `dropout(Tensor x, Tensor? seed_tensor, Scalar p = 0.5, bool is_test = false, str mode = "downgrade_in_infer",
		int seed = 0, bool fix_seed = false) -> out, intermediate mask`,
	Traits: op.Random,
	Legacy: []declare.Legacy{{Type: "dropout", Names: op.Names{"seed_tensor": "Seed", "p": "dropout_prob", "mode": "dropout_implementation"}}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "x")
		m.Set("mask", tensor.Uint8, m.Shape("x"))
		return nil
	},
	Decompose: decomposeDropout,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, lowerInferenceDropout), op.OnHost(tensor.Floats, runDropout)},
	Gradient:  gradDropout,
	Shard:     shardDropout,
}

func upscales(in *op.Args) bool { return in.Str("mode") == "upscale_in_train" }

func lowerInferenceDropout(l *lowering.Call) error {
	if !l.Bool("is_test") {
		return errors.ErrUnsupported
	}
	if dtype := lowering.ComputeType(l.DType("x")); upscales(l.Args) {
		l.Forward("out", l.In("x"))
	} else {
		l.Compute(l.OutAs("out", dtype), func(e *driver.Expr, in []driver.Term) {
			e.Apply(driver.Mul, in[0], e.Constant(1-l.Float("p")))
		}, l.InAs("x", dtype))
	}
	if l.Wanted("mask") {
		strided.Fill(l, strided.Of(l.Out("mask")), tensor.Scalar(true))
	}
	return nil
}

func runDropout(c *op.Call) error {
	p := c.Float("p")
	if !(p >= 0 && p <= 1) {
		return fmt.Errorf("p is %v, want 0 to 1", p)
	}
	gain, dropped := 1.0, p
	switch test := c.Bool("is_test"); {
	case test && upscales(c.Args):
		dropped = 0
	case test:
		gain, dropped = 1-p, 0
	case upscales(c.Args):
		gain = 1 / (1 - p)
	}
	source := mersenne.New(dropoutSeed(c.Args))
	out, mask := op.Out[float64](c, "out"), op.Out[uint8](c, "mask")
	for i, x := range op.In[float64](c, "x") {
		if mersenne.Uniform[float32](source, 0, 1) >= float32(dropped) {
			out[i], mask[i] = x*gain, 1
		}
	}
	return nil
}

func dropoutSeed(c *op.Args) int {
	switch {
	case c.Has("seed_tensor"):
		return c.Int("seed_tensor")
	case c.Bool("fix_seed"):
		return c.Int("seed")
	}
	return 0
}
