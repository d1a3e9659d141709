package index

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/export"
	"github.com/pir/pir/core/internal/infermeta"
	"github.com/pir/pir/core/internal/legacy"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

var embedding = op.Def{
	Signature: "embedding(Tensor x, Tensor weight, int64 padding_idx = -1, bool sparse = false) -> out",
	KernelKey: "weight",
	Legacy: []op.Legacy{
		{Type: "lookup_table_v2", Names: embeddingNames, Export: export.Ignoring("sparse")},
		{Type: "lookup_table", Names: embeddingNames, Import: func(m *legacy.Import) {
			m.Args["x"] = m.B.Value("squeeze", m.Input("Ids"), []int{-1}) // its ids end in an axis of 1
		}},
	},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantDType(m, "x", tensor.Ints), infermeta.WantRank(m, "weight", 2)); err != nil {
			return err
		}
		m.Set("out", m.DType("weight"), slices.Concat(m.Shape("x"), m.Shape("weight")[1:]))
		return nil
	},
	Decompose: decomposeEmbedding,
	Kernels:   onHost(tensor.AllDTypes, runEmbedding),
	Gradient:  gradEmbedding,
	Shard:     shardEmbedding,
}

var embeddingNames = op.Names{"x": "Ids", "weight": "W", "sparse": "is_sparse"}

func runEmbedding(c *op.Call) error {
	weight, out, padding := c.Tensor("weight"), c.Result("out").Bytes(), int64(c.Int("padding_idx"))
	rows, width := int64(weight.Shape()[0]), weight.Shape()[1]*weight.DType().Size()
	for i, id := range op.In[int64](c, "x") {
		switch {
		case id == padding && padding != -1:
		case id < 0 || id >= rows:
			return fmt.Errorf("x holds the id %d, want from 0 to %d", id, rows-1)
		default:
			copy(out[i*width:][:width], weight.Bytes()[int(id)*width:])
		}
	}
	return nil
}
