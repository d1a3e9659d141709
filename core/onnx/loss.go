package onnx

var lossRules = map[string]rule{
	"cross_entropy_with_softmax": crossEntropy,
	"nll_loss":                   negativeLogLikelihood,
	"hinge_loss":                 one(func(c *call) value { return c.x().mul(c.in("labels").mul(2).sub(1)).from(1).max(0) }),
	"label_smooth": one(func(c *call) value {
		label, epsilon := c.x(), c.Float("epsilon")
		prior := label.dim(-1).as(label.dtype).op("Reciprocal")
		if c.Has("prior_dist") {
			prior = c.in("prior_dist").flat()
		}
		return label.mul(1 - epsilon).add(prior.mul(epsilon))
	}),
}

func crossEntropy(c *call) []value {
	const softmaxFloor, logFloor = -64, -1e20 // Paddle's
	p, axis := c.x(), c.Int("axis")
	if c.Bool("use_softmax") {
		p = p.sub(p.reduce("ReduceMax", true, axis)).max(softmaxFloor).op("Softmax", attrs{"axis": axis})
	}
	losses := p.op("Log").max(logFloor).neg()
	if c.Bool("soft_label") {
		return []value{p, losses.mul(c.in("label").as(p.dtype)).reduce("ReduceSum", true, axis)}
	}
	labels := c.indices("label")
	ignored := labels.equal(c.Int("ignore_index"))
	return []value{p, losses.takeAlong(axis, labels.unless(ignored, 0)).unless(ignored, 0)}
}

func negativeLogLikelihood(c *call) []value {
	x, labels := c.x(), c.indices("label")
	ignored := labels.equal(c.Int("ignore_index"))
	labels, weights := labels.unless(ignored, 0), ignored.not().as(x.dtype)
	if c.Has("weight") {
		weights = weights.mul(c.in("weight").gather(0, labels))
	}
	losses := x.takeAlong(1, labels.unsqueeze(1)).squeeze(1).neg().mul(weights).unless(ignored, 0)
	total := weights.flat().sum(0)
	switch c.Str("reduction") {
	case "none":
		return []value{losses, x.operand(0)}
	case "sum":
		return []value{losses.flat().sum(0), total}
	}
	return []value{losses.flat().sum(0).div(total.unless(total.equal(0), 1)), total}
}
