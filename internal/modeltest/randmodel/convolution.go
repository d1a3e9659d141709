package randmodel

import "github.com/pir/pir/core/ir"

var convolutionLayers = []layer{anyConv, convBlock, convBlock, transposedConv, invertedResidual, squeezeExcite, pyramid, pool, resize}

func (n *network) width() int { return pick(n.Graph, 1, 7, 16, 24, 32, 40) }

// conv keeps the size, but for its stride.
func (n *network) conv(x *ir.Value, out, size, stride, groups int) *ir.Value {
	name, each := "conv2d", channels(x)/groups
	if groups > 1 && each == 1 && !n.oneIn(4) {
		name = "depthwise_conv2d"
	}
	args := ir.Named{"strides": []int{stride, stride}, "paddings": []int{size / 2, size / 2}, "groups": groups}
	return n.exposed(n.Value(name, x, n.filter(each*size*size, out, each, size, size), args))
}

func (n *network) pointwise(x *ir.Value, out int) *ir.Value { return n.conv(x, out, 1, 1, 1) }

// anyConv has the windows that real models seldom have.
func anyConv(n *network, x *ir.Value) *ir.Value {
	pair := func(choices ...int) []int { return []int{pick(n.Graph, choices...), pick(n.Graph, choices...)} }
	size, dilations, groups := pair(1, 2, 3, 5), pair(1, 1, 2), n.divisor(channels(x), 8)
	args := ir.Named{"strides": pair(1, 1, 2, 3), "groups": groups, "padding_algorithm": "SAME"}
	if n.oneIn(2) {
		paddings := []int{(size[0] - 1) * dilations[0], n.random.IntN(2), n.random.IntN(3), (size[1] - 1) * dilations[1]}
		args["padding_algorithm"], args["paddings"], args["dilations"] = "EXPLICIT", paddings, dilations
	}
	each := channels(x) / groups
	return n.Value("conv2d", x, n.filter(each*size[0]*size[1], groups*pick(n.Graph, 1, 2, 5), each, size[0], size[1]), args)
}

func transposedConv(n *network, x *ir.Value) *ir.Value {
	size, stride, groups := pick(n.Graph, 1, 2, 2, 3, 4), pick(n.Graph, 1, 2, 2), pick(n.Graph, 1, 1, channels(x))
	args := ir.Named{"strides": []int{stride, stride}, "paddings": []int{(size - 1) / 2, (size - 1) / 2}, "groups": groups}
	filter := n.filter(channels(x)/groups*size, channels(x), max(n.width()/groups, 1), size, size)
	return epilogue(n, n.Value("conv2d_transpose", x, filter, args))
}

// epilogue is what follows a convolution in real models.
func epilogue(n *network, x *ir.Value) *ir.Value {
	return n.maybe(scale, n.maybe(activation, n.maybe(scale, n.maybe(batchNorm, n.maybe(bias, x)))))
}

func bias(n *network, x *ir.Value) *ir.Value {
	return n.Value("add", x, n.Value("reshape", n.Weight(channels(x)), []int{1, -1, 1, 1}))
}

func convBlock(n *network, x *ir.Value) *ir.Value {
	y := epilogue(n, n.conv(x, pick(n.Graph, channels(x), n.width()), pick(n.Graph, 1, 3, 3), pick(n.Graph, 1, 1, 2), 1))
	return n.maybe(activation, n.maybe(arithmetic, y))
}

// invertedResidual is MobileNet's block.
func invertedResidual(n *network, x *ir.Value) *ir.Value {
	wide, stride := n.width(), pick(n.Graph, 1, 1, 2)
	y := epilogue(n, n.pointwise(x, wide))
	y = epilogue(n, n.conv(y, wide, pick(n.Graph, 3, 5), stride, wide))
	y = batchNorm(n, n.pointwise(n.maybe(squeezeExcite, y), channels(x)))
	if stride == 1 {
		return n.Value("add", x, y)
	}
	return y
}

func squeezeExcite(n *network, x *ir.Value) *ir.Value {
	pooled := n.Value("pool2d", x, []int{1, 1}, ir.Named{"pooling_type": "avg", "adaptive": true})
	hidden := n.Value("relu", bias(n, n.pointwise(n.exposed(pooled), max(channels(x)/4, 1))))
	gate := n.Value(pick(n.Graph, "hardsigmoid", "sigmoid"), bias(n, n.pointwise(hidden, channels(x))))
	y := n.exposed(n.Value("multiply", n.anyOrder(x, n.exposed(gate))...))
	if n.oneIn(3) {
		return n.Value("add", x, y)
	}
	return y
}

// pyramid is a detector's neck: each coarse map is upsampled and added to the next, and all are joined at the finest size.
func pyramid(n *network, x *ir.Value) *ir.Value {
	const levels = 3
	const multiple = 1 << (levels - 1)
	height, width, inner := x.Type.Shape[2], x.Type.Shape[3], pick(n.Graph, 5, 8, 24)
	maps := []*ir.Value{n.Value("pad", x, []int{0, 0, 0, 0, 0, -height & (multiple - 1), 0, -width & (multiple - 1)})}
	for level := range levels - 1 {
		maps = append(maps, activation(n, n.conv(maps[level], inner, 3, 2, 1)))
	}
	var coarse *ir.Value
	var joined []*ir.Value
	for level := levels - 1; level >= 0; level-- {
		fine := n.maybe(squeezeExcite, n.pointwise(maps[level], inner))
		if coarse != nil {
			fine = n.exposed(n.Value("add", n.anyOrder(fine, n.upsampled(coarse, 2))...))
		}
		coarse, joined = fine, append(joined, n.upsampled(n.conv(fine, pick(n.Graph, 3, 8), 3, 1, 1), 1<<level))
	}
	return n.Value("concat", joined, 1)
}

func (n *network) upsampled(x *ir.Value, factor int) *ir.Value {
	if factor == 1 {
		return x
	}
	return n.interpolated(x, ir.Named{"scale": []float64{float64(factor), float64(factor)}})
}

func resize(n *network, x *ir.Value) *ir.Value {
	return n.interpolated(x, ir.Named{"out_h": 1 + n.random.IntN(2*x.Type.Shape[2]), "out_w": 1 + n.random.IntN(2*x.Type.Shape[3])})
}

func (n *network) interpolated(x *ir.Value, args ir.Named) *ir.Value {
	method := pick(n.Graph, "nearest", "nearest", "nearest", "bilinear", "bicubic")
	args["interp_method"], args["align_corners"], args["align_mode"] = method, n.oneIn(6), n.random.IntN(2)
	return n.exposed(n.Value(method+"_interp", x, args))
}

func pool(n *network, x *ir.Value) *ir.Value {
	return n.Value("pool2d", x, []int{3, pick(n.Graph, 2, 3)}, ir.Named{
		"pooling_type": pick(n.Graph, "max", "avg"), "strides": []int{pick(n.Graph, 1, 2), pick(n.Graph, 1, 2)}, "paddings": []int{1, 1},
		"global_pooling": n.oneIn(4), "exclusive": n.oneIn(2),
	})
}
