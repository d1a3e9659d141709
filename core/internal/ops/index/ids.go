package index

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var shardIndex = declare.Op{
	Signature: "shard_index(Tensor input, int index_num, int nshards, int shard_id, int ignore_value = -1) -> out",
	Legacy:    []declare.Legacy{{Type: "shard_index", Names: op.Names{"input": "X"}}},
	InferMeta: func(m *op.Meta) error {
		if shard, shards := m.Int("shard_id"), m.Int("nshards"); shard < 0 || shard >= shards {
			return fmt.Errorf("shard_id is %d, want from 0 to %d", shard, shards-1)
		}
		return infermeta.Unchanged(m)
	},
	Symbolic: symbolic.Unchanged,
	Kernels: onHost(infermeta.Indices, func(c *op.Call) error {
		total, shards, shard, ignored := c.Int("index_num"), c.Int("nshards"), c.Int("shard_id"), c.Int("ignore_value")
		ids, err := naturals(c.Ints("input"), total)
		out, size := op.Out[int64](c, "out"), (total-1)/shards+1
		for i, id := range ids {
			out[i] = int64(ignored)
			if place := id - shard*size; place >= 0 && place < size {
				out[i] = int64(place)
			}
		}
		return err
	}),
}

// gatherTree follows each beam of a search from its last step back to its first.
var gatherTree = declare.Op{
	Signature: "gather_tree(Tensor ids, Tensor parents) -> out",
	Legacy:    []declare.Legacy{{Type: "gather_tree"}},
	Takes:     declare.Takes{"parents": declare.LikeX},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out", "ids")
		return cmp.Or(infermeta.WantRank(m, "ids", 3), wantIndices(m, "parents"), infermeta.WantShape(m, "parents", m.Shape("ids")...))
	},
	Symbolic: func(o *symbolic.Op) { o.Set("out", o.Match("parents", o.Dims("ids")...)...) },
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

// tdmChild lists the children of nodes in a tree of items, and says which are leaves. A row of tree_info holds
// a node's item (0 unless it is a leaf), its layer, its parent and its children. Node 0 is padding.
var tdmChild = declare.Op{
	Signature: "tdm_child(Tensor x, Tensor tree_info, int child_nums, DataType dtype = int32) -> child, leaf_mask",
	Legacy:    []declare.Legacy{{Type: "tdm_child"}},
	InferMeta: func(m *op.Meta) error {
		count, info := m.Int("child_nums"), m.Shape("tree_info")
		if count < 1 || len(info) != 2 || info[1] != tensor.Unknown && info[1] < firstChild+count {
			return fmt.Errorf("tree_info has the shape %v, want rows with room for %d children, and at least one", info, count)
		}
		shape := append(slices.Clone(m.Shape("x")), count)
		m.Set("child", m.DataType("dtype"), shape)
		m.Set("leaf_mask", m.DataType("dtype"), shape)
		return wantIndices(m, "tree_info")
	},
	Kernels: onHost(infermeta.Indices, runTDMChild),
}

// firstChild is the column of tree_info at which the children start.
const firstChild = 3

func runTDMChild(c *op.Call) error {
	info, size, width := integersIn(c.Tensor("tree_info")), c.Shape("tree_info")[0], c.Shape("tree_info")[1]
	children, isLeaf, count := op.Out[int64](c, "child"), op.Out[bool](c, "leaf_mask"), c.Int("child_nums")
	nodes, err := naturals(c.Ints("x"), size)
	for i, node := range nodes {
		listed := node*width + firstChild
		if node == 0 || info(listed) == 0 {
			continue
		}
		for j := range count {
			child := info(listed + j)
			if child < 0 || child >= int64(size) {
				return fmt.Errorf("tree_info holds the child %d, want from 0 to %d", child, size-1)
			}
			children[i*count+j], isLeaf[i*count+j] = child, info(int(child)*width) != 0
		}
	}
	return err
}

// integersIn reads int32 or int64 where they lie, for a large table of which few are wanted.
func integersIn(t *tensor.Tensor) func(i int) int64 {
	if t.DType() == tensor.Int32 {
		values := tensor.Values[int32](t)
		return func(i int) int64 { return int64(values[i]) }
	}
	values := tensor.Values[int64](t)
	return func(i int) int64 { return values[i] }
}
