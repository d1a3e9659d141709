package onnx

import (
	"github.com/pir/pir/core/tensor"
)

var rearrangeRules = map[string]rule{
	"pixel_shuffle": onImages(func(c *call, x value) value {
		r := c.Int("upscale_factor")
		if x.isFloat() {
			return x.op("DepthToSpace", attrs{"blocksize": r, "mode": "CRD"})
		}
		channels := x.dim(1).div(r * r)
		return x.reshape(x.dim(0), channels, r, r, x.dims(2, 4)).transpose(0, 1, 4, 2, 5, 3).reshape(x.dim(0), channels, x.dims(2, 4).mul(r))
	}),
	"pixel_unshuffle": onImages(func(c *call, x value) value {
		r := c.Int("downscale_factor")
		height, width := x.dim(2).div(r), x.dim(3).div(r)
		return x.reshape(x.dims(0, 2), height, r, width, r).transpose(0, 1, 3, 5, 2, 4).reshape(x.dim(0), x.dim(1).mul(r*r), height, width)
	}),
	"channel_shuffle": onImages(func(c *call, x value) value { return shuffleChannels(x, c.Int("groups")) }),
	"shuffle_channel": onImages(func(c *call, x value) value { return shuffleChannels(x, c.Int("group")) }),
	"temporal_shift":  onImages(temporalShift),
	"maxout": one(func(c *call) value {
		x, groups := c.x(), c.Int("groups")
		axis := x.axis(c.Int("axis"))
		return x.reshape(x.dims(0, axis), x.dim(axis).div(groups), groups, x.dims(axis+1, x.rank())).reduce("ReduceMax", false, axis+1)
	}),
	"unfold": one(func(c *call) value { return patches(c, padForPatches(c, c.x(), 1)) }),
	"fold":   one(fold),
}

// onImages makes the rule of an op that ONNX has only with the channels first.
func onImages(write func(c *call, x value) value) rule {
	return one(func(c *call) value {
		x, restore := c.channelsFirst()
		return restore(write(c, x))
	})
}

func shuffleChannels(x value, groups int) value {
	return x.reshape(x.dim(0), groups, x.dim(1).div(groups), x.dims(2, 4)).transpose(0, 2, 1, 3, 4).reshape(x.sizes())
}

func temporalShift(c *call, x value) value {
	frames, share := c.Int("seg_num"), x.dim(1).float().mul(c.Float("shift_ratio"))
	clips := x.reshape(x.dim(0).div(frames), frames, x.dims(1, 4)).op("Pad", []int{0, 1, 0, 0, 0, 0, 1, 0, 0, 0})
	first, second := share.as(tensor.Int64), share.mul(2).as(tensor.Int64)
	return concat(2,
		clips.slice(1, 0, frames).slice(2, 0, first), clips.slice(1, 2, frames+2).slice(2, first, second),
		clips.slice(1, 1, frames+1).slice(2, second, toEnd),
	).reshape(x.sizes())
}

// padForPatches adds the op's paddings, or with a sign of -1 takes them away.
func padForPatches(c *call, x value, sign int) value {
	p := c.Ints("paddings")
	if len(p) == 2 {
		p = append(p, p...)
	}
	return x.op("Pad", []int{0, 0, sign * p[0], sign * p[1], 0, 0, sign * p[2], sign * p[3]}).ranked(4)
}

// patches returns [batch, channels·taps, positions].
func patches(c *call, x value) value {
	size, strides, dilations := c.Ints("kernel_sizes"), c.Ints("strides"), c.Ints("dilations")
	taps := func(i int) value {
		starts := c.index(0).op("Range", x.dim(2+i).sub(dilations[i]*(size[i]-1)), strides[i])
		return c.index(size[i]).iota().mul(dilations[i]).unsqueeze(1).add(starts)
	}
	return x.gather(3, taps(1)).gather(2, taps(0)).transpose(0, 1, 2, 4, 3, 5).reshape(x.dim(0), x.dim(1).mul(size[0]*size[1]), -1)
}

func fold(c *call) value {
	x, size := c.x(), c.Ints("kernel_sizes")
	zeros := padForPatches(c, x.operand(0).expand(c.list(x.dim(0), x.dim(1).div(size[0]*size[1]), c.Ints("output_sizes"))), 1)
	return padForPatches(c, zeros.put(patches(c, zeros.positions()), x, "add"), -1)
}
