package autodiff_test

import (
	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func spectrumCalls() list {
	symmetric := func(m *core.Model, b *ir.Builder) *ir.Op {
		half := x(2, 3, 3)(m, b).Result(0)
		return b.Op("add", half, b.Value("transpose", half, is{0, 2, 1}))
	}
	factor := call("add", within(-0.4, 0.4, 2, 2), constant(tensor.Float64, is{2, 2}, 2, 0, 0, 2))
	return append(each("eigh eigvalsh", expression(symmetric)),
		call("svd", x(2, 3, 2)), call("svd", x(2, 3)), call("svdvals", x(3, 2)),
		call("matrix_power", x(2, 2, 2), 5), call("matrix_power", factor, -2), call("matrix_power", x(2, 2), 0),
		call("cholesky_solve", x(3, 2, 1), factor), call("cholesky_solve", x(2, 2), factor, true),
	)
}

func samplingCalls() list {
	boxes := constant(tensor.Float64, is{3, 4}, -1, 0.5, 2, 3, 0, 0, 4, 2.5, 1, 1, 3, 6)
	return list{
		call("roi_align", x(2, 2, 4, 5), boxes, ints(1, 2), 2, 3), call("roi_align", x(1, 1, 4, 5), boxes, nil, 2, 2, 0.5, 2, true),
		call("roi_align_grad", x(2, 1, 4, 5), boxes, ints(1, 2), x(3, 1, 2, 2), 2, 2),
		call("deformable_conv", x(1, 2, 3, 4), x(1, 8, 2, 3), x(2, 2, 2, 2)),
		call("deformable_conv", x(2, 4, 3, 4), x(2, 8, 2, 4), x(2, 2, 2, 1), x(2, 4, 2, 4), is{2, 1}, is{1, 0}, is{2, 1}, 2, 2),
		call("interp_antialias", x(1, 2, 7, 3), named{"out_h": 3, "out_w": 4, "align_corners": false}),
		call("fused_softmax_mask", x(1, 2, 2, 3), x(1, 1, 2, 3)), call("fused_softmax_mask_upper_triangle", x(1, 2, 3, 3)),
	}
}
