package nn

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/spmd"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/mersenne"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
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
	Symbolic:  symbolic.Unchanged,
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
	scale, dropped := 1.0, p
	switch test := c.Bool("is_test"); {
	case test && upscales(c.Args):
		dropped = 0
	case test:
		scale, dropped = 1-p, 0
	case upscales(c.Args):
		scale = 1 / (1 - p)
	}
	source, meter := mersenne.New(dropoutSeed(c.Args)), pace.Of(c)
	out, mask := op.Out[float64](c, "out"), op.Out[uint8](c, "mask")
	for i, x := range op.In[float64](c, "x") {
		meter.Spend(1)
		if mersenne.Uniform[float32](source, 0, 1) >= float32(dropped) {
			out[i], mask[i] = x*scale, 1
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

// decomposeDropout draws the numbers that the kernel draws, so a seed gives the same mask.
var decomposeDropout = prim.Many(func(in prim.Args) []prim.Term {
	x := in.In("x")
	if in.Bool("is_test") {
		if !upscales(in.Args) {
			x = x.Wide().Times(1 - in.Float("p"))
		}
		return []prim.Term{x, x.Filled(in.Build("full", []int{}, 1, tensor.Uint8))}
	}
	p := in.Float("p")
	if !(p >= 0 && p <= 1) {
		return nil // the kernel reports it
	}
	kept := x.Shape().Apply("uniform", tensor.Float32, 0, 1, dropoutSeed(in.Args)).Is("greater_equal", p)
	if upscales(in.Args) && p < 1 {
		x = x.Wide().Times(1 / (1 - p))
	}
	return []prim.Term{kept.Choose(x, x.Number(0)), kept}
})

// gradDropout reads the op's own mask, since its decomposition would draw another.
var gradDropout = adjoint.Of(func(r adjoint.Rule) {
	d := r.D("out")
	if r.Bool("is_test") {
		r.Give("x", r.With(ir.Named{"x": d}))
		return
	}
	d = d.Mul(r.Out("mask").As(d.DType()))
	if upscales(r.Args) && r.Float("p") < 1 {
		d = d.Times(1 / (1 - r.Float("p")))
	}
	r.Give("x", d)
})

// shardDropout leaves training replicated, since a mask of pieces would not be the one that the seed gives.
func shardDropout(in *op.Args, r *spmd.Rule) {
	if in.Bool("is_test") {
		axes := spmd.Numbered(in.Type("x").Rank())
		spmd.Alike(in, r, axes)
		r.Out("mask", axes)
	}
}
