package index

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/op"
)

var shardIndex = op.Def{
	Signature: "shard_index(Tensor input, int index_num, int nshards, int shard_id, int ignore_value = -1) -> out",
	Legacy:    []op.Legacy{{Type: "shard_index", Names: op.Names{"input": "X"}}},
	InferMeta: func(m *op.Meta) error {
		if shard, shards := m.Int("shard_id"), m.Int("nshards"); shard < 0 || shard >= shards {
			return fmt.Errorf("shard_id is %d, want from 0 to %d", shard, shards-1)
		}
		return infermeta.Unchanged(m)
	},
	Kernels: onHost(infermeta.Indices, func(c *op.Call) error {
		total, shards, shard, ignored := c.Int("index_num"), c.Int("nshards"), c.Int("shard_id"), c.Int("ignore_value")
		ids, err := naturals(c.Ints("input"), total)
		out, size := op.Out[int64](c, "out"), (total+shards-1)/shards
		for i, id := range ids {
			out[i] = int64(ignored)
			if id/size == shard {
				out[i] = int64(id % size)
			}
		}
		return err
	}),
}

// gatherTree follows each beam of a search from its last step back to its first.
var gatherTree = op.Def{
	Signature: "gather_tree(Tensor ids, Tensor parents) -> out",
	Legacy:    []op.Legacy{{Type: "gather_tree"}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "ids")
		return cmp.Or(infermeta.WantRank(m, "ids", 3), wantIndices(m, "parents"), infermeta.WantShape(m, "parents", m.Shape("ids")...))
	},
	Kernels: onHost(infermeta.Indices, func(c *op.Call) error {
		ids, parents, out := op.In[int64](c, "ids"), c.Ints("parents"), op.Out[int64](c, "out")
		beams, perStep := c.Shape("ids")[2], c.Shape("ids")[1:].Len()
		for last := max(len(out)-perStep, 0); last < len(out); last++ {
			beam := last % beams
			for at := last; at >= 0; at -= perStep {
				if beam < 0 || beam >= beams {
					return fmt.Errorf("parents holds the beam %d, want from 0 to %d", beam, beams-1)
				}
				source := at - at%beams + beam
				out[at], beam = ids[source], parents[source]
			}
		}
		return nil
	}),
}
