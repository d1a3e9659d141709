package index

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var embedding = declare.Op{
	Signature: "embedding(Tensor x, Tensor weight, int64 padding_idx = -1, bool sparse = false) -> out",
	KernelKey: "weight",
	Legacy: []declare.Legacy{
		{Type: "lookup_table_v2", Names: embeddingNames, Export: legacy.Ignoring("sparse")},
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
	Kernels:   []op.Kernel{lowering.Kernel(tensor.AllDTypes, lowerEmbedding)},
	Gradient:  gradEmbedding,
	Shard:     shardEmbedding,
}

var embeddingNames = op.Names{"x": "Ids", "weight": "W", "sparse": "is_sparse"}

func lowerEmbedding(l *lowering.Call) error {
	ids, weight, padding := l.InAs("x", tensor.Int64), l.In("weight"), int64(l.Int("padding_idx"))
	l.Emit(&driver.Gather{
		DType: weight.DType, Axis: along(weight.Shape, 0), Count: ids.Shape.Len(), Padded: padding != -1, Padding: padding,
		X: weight.Buffer, Indices: ids.Buffer, Out: l.Out("out").Buffer,
	})
	return nil
}
