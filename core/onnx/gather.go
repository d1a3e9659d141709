package onnx

import (
	"github.com/pir/pir/core/tensor"
)

var gatherRules = map[string]rule{
	"gather": one(gather), "index_select": one(gather),
	"gather_nd": one(func(c *call) value { return gatherND(c.x(), c.indices("index")) }),
	"take_along_axis": one(func(c *call) value {
		if c.x().rank() == 0 {
			return c.x()
		}
		return c.x().takeAlong(c.Int("axis"), c.indices("indices"))
	}),
	"embedding":     one(embedding),
	"masked_select": one(maskedSelect),
	"nonzero":       one(nonzero),
	"multiplex": one(func(c *call) value {
		index := c.indices("index").flat()
		return stack(0, c.items("inputs")...).op("GatherND", stack(1, index, index.dim(0).iota()))
	}),
	"repeat_interleave": one(func(c *call) value {
		x, axis, repeats := c.x(), c.Int("axis"), c.Int("repeats")
		return x.gather(axis, x.dim(axis).mul(repeats).iota().div(max(repeats, 1)))
	}),
	"repeat_interleave_with_tensor_index": one(func(c *call) value {
		repeats := c.indices("repeats").flat()
		return c.x().gather(c.Int("axis"), ownerOfRows(repeats, repeats.sum(0)))
	}),
	"shard_index": one(func(c *call) value {
		x, size := c.indices("input"), (c.Int("index_num")+c.Int("nshards")-1)/c.Int("nshards")
		return x.mod(size).where(x.div(size).equal(c.Int("shard_id")), c.Int("ignore_value"))
	}),
	"accuracy": func(c *call) []value {
		hits := c.indices("indices").equal(c.indices("label")).as(tensor.Int64).sum(1).min(1)
		correct, total := hits.sum(0), c.in("indices").dim(0)
		return []value{correct.float().div(total.max(1).float()), correct, total}
	},
}

func gather(c *call) value {
	index := c.indices("index")
	if index.rank() > 1 {
		index = index.flat()
	}
	return c.x().gather(c.Int("axis"), index)
}

func gatherND(x, index value) value {
	if last := index.rank() - 1; index.shape[last] == 0 {
		return x.expand(x.b.list(index.dims(0, last), x.sizes()))
	}
	return x.op("GatherND", index)
}

func embedding(c *call) value {
	ids, padding := c.indices("x"), c.Int("padding_idx")
	if padding == -1 {
		return c.in("weight").gather(0, ids)
	}
	return c.in("weight").gather(0, ids).unless(ids.equal(padding).unsqueeze(-1), 0)
}

func maskedSelect(c *call) value {
	x, mask := c.x(), c.in("mask")
	return x.expand(mask.sizes()).flat().compress(mask.expand(x.sizes()).flat())
}

func nonzero(c *call) value {
	flags := c.x().as(tensor.Bool)
	if flags.rank() == 0 {
		return c.index(0).expand(c.list(flags, 0))
	}
	return flags.opAs(tensor.Int64, "NonZero").transpose(1, 0)
}

// ownerOfRows says to which of some runs, whose lengths are in counts, each of the rows belongs.
func ownerOfRows(counts, rows value) value {
	return rows.iota().unsqueeze(1).atLeast(counts.cumsum(0)).as(tensor.Int64).sum(1)
}
