package loss

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var labelSmooth = declare.Op{
	Signature: "label_smooth(Tensor label, Tensor? prior_dist, float epsilon = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "label_smooth", Names: op.Names{"label": "X"}}},
	InferMeta: inferLabelSmooth,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Floats, smoothLabels)},
	Gradient:  gradLabelSmooth,
}

func inferLabelSmooth(m *op.Meta) error {
	label, prior := m.Shape("label"), m.Shape("prior_dist")
	if len(label) == 0 {
		return errors.New("label has the shape [], want an axis of classes")
	}
	if classes := label[len(label)-1]; m.Has("prior_dist") && !infermeta.Agree(prior.Len(), classes) {
		return fmt.Errorf("prior_dist has the shape %v, want %d elements", prior, classes)
	}
	return infermeta.Unchanged(m)
}

// smoothLabels mixes each row with the prior distribution, which is uniform if none is given.
func smoothLabels(l *lowering.Call) error {
	label, epsilon := l.In("label"), l.Float("epsilon")
	classes := label.Shape[len(label.Shape)-1]
	prior := l.In("prior_dist").Reshaped(classes)
	if !l.Has("prior_dist") {
		prior = l.Constant(tensor.Scalar(1 / float64(classes)))
	}
	return l.Evaluate(label.DType, func(_ *op.Args, e *driver.Expr, x []driver.Term) bool {
		e.Apply(driver.Add, e.Apply(driver.Mul, x[0], e.Constant(1-epsilon)), e.Apply(driver.Mul, x[1], e.Constant(epsilon)))
		return true
	}, label, prior)
}

var gradLabelSmooth = adjoint.Of(func(r adjoint.Rule) { r.Give("label", r.D("out").Times(1-r.Float("epsilon"))) })
