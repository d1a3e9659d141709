package detect

import (
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var boxCoder = declare.Op{
	Signature: `box_coder(Tensor prior_box, Tensor? prior_box_var, Tensor target_box, str code_type = "encode_center_size",
		bool box_normalized = true, int axis = 0, float[] variance = {}) -> output_box`,
	Legacy:    []declare.Legacy{{Type: "box_coder"}},
	InferMeta: inferBoxCoder,
	Symbolic:  dimsBoxCoder,
	KernelKey: "target_box",
	Kernels:   inOwnPrecision(codeBoxes[float32], codeBoxes[float64]),
}

const (
	encodeCenterSize = "encode_center_size"
	decodeCenterSize = "decode_center_size"
)

func inferBoxCoder(m *op.Meta) error {
	if err := infermeta.WantShape(m, "prior_box", tensor.Unknown, 4); err != nil {
		return err
	}
	if n := len(m.Floats("variance")); n != 0 && (n != 4 || m.Has("prior_box_var")) {
		return fmt.Errorf("variance has %d elements, want 4, or none if there is a prior_box_var", n)
	}
	shape, err := codedShape(m)
	if err != nil {
		return err
	}
	m.Set("output_box", m.DType("target_box"), shape)
	return infermeta.WantShape(m, "prior_box_var", m.Shape("prior_box")...)
}

func codedShape(m *op.Meta) (tensor.Shape, error) {
	priors, target := m.Shape("prior_box")[0], m.Shape("target_box")
	switch code, axis := m.Str("code_type"), m.Int("axis"); {
	case code == encodeCenterSize:
		if err := infermeta.WantShape(m, "target_box", tensor.Unknown, 4); err != nil {
			return nil, err
		}
		return tensor.Shape{target[0], priors, 4}, nil
	case code != decodeCenterSize:
		return nil, fmt.Errorf("code_type is %q, want %q or %q", code, encodeCenterSize, decodeCenterSize)
	case axis != 0 && axis != 1:
		return nil, fmt.Errorf("axis is %d, want 0 or 1", axis)
	default: // the priors repeat along axis, and so lie along the other
		want := infermeta.With(tensor.Shape{tensor.Unknown, tensor.Unknown, 4}, 1-axis, priors)
		if err := infermeta.WantShape(m, "target_box", want...); err != nil {
			return nil, err
		}
		return tensor.Shape{max(target[0], want[0]), max(target[1], want[1]), 4}, nil
	}
}

func codeBoxes[T float](c *op.Call) error {
	priors, targets, out := op.In[T](c, "prior_box"), op.In[T](c, "target_box"), op.Out[T](c, "output_box")
	pixel, columns := pixelIf[T](!c.Bool("box_normalized")), c.ResultType("output_box").Shape[1]
	encoding := c.Str("code_type") == encodeCenterSize
	priorsAreRows := !encoding && c.Int("axis") == 1
	variances, stride := variancesOf[T](c)
	c.For(len(out)/4, 64, func(start, end int) {
		for i := start; i < end; i++ {
			row, prior := i/columns, i%columns
			if priorsAreRows {
				prior = row
			}
			variance := variances[prior*stride:]
			if encoding {
				for k, delta := range boxAt(priors, prior).encode(boxAt(targets, row), pixel) {
					out[4*i+k] = delta / variance[k]
				}
				continue
			}
			var deltas [4]T
			for k := range deltas {
				deltas[k] = variance[k] * targets[4*i+k]
			}
			boxAt(priors, prior).decode(deltas, pixel).store(out, i)
		}
	})
	return nil
}

// variancesOf returns the four factors of the first prior's deltas, and the distance to those of the next.
func variancesOf[T float](c *op.Call) (variances []T, stride int) {
	if c.Has("prior_box_var") {
		return op.In[T](c, "prior_box_var"), 4
	}
	variances = []T{1, 1, 1, 1}
	for k, variance := range c.Floats("variance") {
		variances[k] = T(variance)
	}
	return variances, 0
}

func dimsBoxCoder(o *symbolic.Op) {
	priors := o.Match("prior_box_var", o.Match("prior_box", dim.Expr{}, dim.Of(4))...)[0]
	if o.Str("code_type") == encodeCenterSize {
		o.Set("output_box", o.Match("target_box", dim.Expr{}, dim.Of(4))[0], priors, dim.Of(4))
		return
	}
	o.Set("output_box", o.Match("target_box", symbolic.With([]dim.Expr{{}, {}, dim.Of(4)}, 1-o.Int("axis"), priors)...)...)
}
