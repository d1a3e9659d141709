package loss

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
)

var labelSmooth = declare.Op{
	Signature: "label_smooth(Tensor label, Tensor? prior_dist, float epsilon = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "label_smooth", Names: op.Names{"label": "X"}}},
	InferMeta: inferLabelSmooth,
	Kernels:   onFloats(smoothLabels),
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
func smoothLabels(c *op.Call) error {
	prior, out, epsilon := op.In[float64](c, "prior_dist"), op.Out[float64](c, "out"), c.Float("epsilon")
	if shape := c.Shape("label"); prior == nil {
		prior = []float64{1 / float64(shape[len(shape)-1])}
	}
	for i, label := range op.In[float64](c, "label") {
		out[i] = (1-epsilon)*label + epsilon*prior[i%len(prior)]
	}
	return nil
}

var gradLabelSmooth = adjoint.Of(func(r adjoint.Rule) { r.Give("label", r.D("out").Times(1-r.Float("epsilon"))) })
