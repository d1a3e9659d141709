package autodiff_test

import (
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
)

func factorCalls() list {
	return slices.Concat(each("qr lu", x(2, 3, 3)), each("qr lu", x(4, 2)), each("qr lu", x(2, 4)), list{
		call("qr", x(3, 2), "r"), call("lu_unpack", x(3, 2), ints(2, 3)), call("lu_unpack", x(2, 3), ints(2, 2)),
		call("lp_pool2d", within(0.5, 2, 1, 2, 5, 4), is{2, 3}, is{2, 1}, is{1, 1}, named{"norm_type": 3}),
		call("lp_pool2d", within(0.5, 2, 1, 2, 5, 4), is{2, 3}, is{2, 1}, is{1, 1}, named{"norm_type": 3, "ceil_mode": true}),
		call("lp_pool2d", x(1, 1, 4, 4), is{2, 2}, named{"norm_type": math.Inf(1)}),
		call("hsigmoid_loss", x(2, 3), ints(0, 4), x(4, 3), x(4, 1), nil, nil, 5),
	})
}

// firstOrderCalls have a gradient that is a kernel, and has none of its own.
func firstOrderCalls() list {
	labels := constant(tensor.Int32, is{2, 2}, 1, 1, 2, 0)
	boxes := constant(tensor.Float64, is{2, 4}, 0, 0, 4, 2, 1, 1, 3, 3)
	objects := constant(tensor.Float64, is{2, 2, 4}, 0.3, 0.6, 0.2, 0.3, 0.8, 0.1, 0.5, 0.5, 0.5, 0.5, 0.9, 0.7, 0, 0, 0, 0)
	return list{
		call("warpctc", x(4, 2, 3), labels, ints(4, 3), ints(2, 1)), call("warprnnt", x(2, 3, 3, 4), labels, ints(3, 2), ints(2, 1)),
		call("roi_pool", x(1, 2, 4, 5), boxes, nil, 2, 2), call("psroi_pool", x(1, 4, 4, 5), boxes, nil, 2, 2),
		call("yolo_loss", x(2, 16, 2, 2), objects, labels, nil, is{10, 20, 40, 40}, is{0, 1}, 3),
	}
}
