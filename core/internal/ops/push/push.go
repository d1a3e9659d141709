// Package push declares the ops that send gradients to parameter tables, and binds them to a session's tables.
package push

import (
	"errors"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations. Until [Bind] they have no effect, as in Paddle's wheels.
func Defs() []declare.Op { return []declare.Op{pushDense, pushSparse} }

// push_dense sends the gradients named by input_names to a table.
var pushDense = declare.Op{
	Signature: "push_dense(Tensor[]? ids, int table_id = -1, float scale_data_norm = -1, str[] input_names = {})",
	Traits:    op.SideEffect | op.Unsaved | op.ReadsByName,
	Legacy:    []declare.Legacy{{Type: "push_dense", Names: op.Names{"table_id": "TableId", "scale_data_norm": "ScaleDataNorm", "input_names": "InputNames"}}},
	InferMeta: func(m *op.Meta) error {
		if len(m.Types("ids")) == 0 {
			return errors.New("Input(Ids) of PushDenseOp can not be null") //nolint:staticcheck // Paddle's own words
		}
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(*op.Call) error { return nil })},
}

// push_sparse_v2 sends the gradients of the embedding rows that ids picked.
var pushSparse = declare.Op{
	Signature: `push_sparse_v2(Tensor[] ids, Tensor[] w, Tensor[] out_grad_in, int embedding_dim = 11, int table_id = 0,
		str accessor_class = "", str ctr_label_name = "", int padding_id = 0, bool scale_sparse_grad = true,
		str[] input_names = {}, bool is_distributed = true) -> Tensor[] out_grad_out`,
	Traits:  op.SideEffect | op.Unsaved,
	InPlace: op.Names{"out_grad_out": "out_grad_in"},
	Legacy: []declare.Legacy{{Type: "push_sparse_v2", Names: op.Names{
		"out_grad_in": "Out@GRAD", "out_grad_out": "Out@GRAD", "embedding_dim": "EmbeddingDim", "table_id": "TableId",
		"accessor_class": "AccessorClass", "ctr_label_name": "CtrLabelName", "padding_id": "PaddingId",
		"scale_sparse_grad": "ScaleSparseGrad", "input_names": "InputNames",
	}}},
	InferMeta: func(m *op.Meta) error {
		m.SetLike("out_grad_out", "out_grad_in")
		return nil
	},
	KernelKey: "out_grad_in",
	Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
		for i, out := range c.Results("out_grad_out") {
			copy(out.Bytes(), c.Tensors("out_grad_in")[i].Bytes())
		}
		return nil
	})},
}
