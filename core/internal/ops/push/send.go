package push

import (
	"context"
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Tables is core.Tables.
type Tables interface {
	Push(ctx context.Context, table int, gradients map[string]*tensor.Tensor) error
	PushRows(ctx context.Context, table int, rows []int, gradients *tensor.Tensor) error
}

// table.normalize turns a sum over the batch into a mean: (x - B·offset)/B + B·offset.
var normalize = declare.Op{
	Signature: "table.normalize(Tensor x, Tensor[] ids, double offset) -> out",
	InPlace:   op.Names{"out": "x"},
	InferMeta: infermeta.Unchanged,
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, func(c *op.Call) error {
		size, err := batchSize(c.Tensors("ids")[0])
		if err != nil {
			return err
		}
		out, total := op.Out[float64](c, "out"), float64(size)*c.Float("offset")
		for i, x := range op.In[float64](c, "x") {
			out[i] = (x-total)/float64(size) + total
		}
		return nil
	})},
}

// batchSize counts the sequences in the top level of a LoD, or else the rows.
func batchSize(ids *tensor.Tensor) (int, error) {
	size := 0
	if lod := ids.LoD(); len(lod) > 0 {
		size = len(lod[0]) - 1
	} else if shape := ids.Shape(); len(shape) > 0 {
		size = shape[0]
	}
	if size <= 0 {
		return 0, fmt.Errorf("ids is %v, which gives the batch size 0; want 1 or more", ids)
	}
	return size, nil
}

func sendDense(tables Tables) declare.Op {
	return sender("table.push_dense(Tensor[] ids, Tensor[] gradients, int table_id, str[] parameters)", func(c *op.Call) error {
		if _, err := batchSize(c.Tensors("ids")[0]); err != nil {
			return err
		}
		gradients := map[string]*tensor.Tensor{}
		for i, name := range c.Strs("parameters") {
			if gradients[name] != nil {
				return fmt.Errorf("input_names has two gradients of %s", name)
			}
			gradients[name] = c.Tensors("gradients")[i]
		}
		return tables.Push(c.Context(), c.Int("table_id"), gradients)
	})
}

func sendRows(tables Tables) declare.Op {
	const signature = "table.push_sparse_v2(Tensor[] ids, Tensor[] gradients, int table_id, int embedding_dim, int padding_id, bool scaled)"
	return sender(signature, func(c *op.Call) error {
		rows, gradients, err := pickRows(c)
		if err != nil {
			return err
		}
		return tables.PushRows(c.Context(), c.Int("table_id"), rows, gradients)
	})
}

func sender(signature string, send func(*op.Call) error) declare.Op {
	return declare.Op{Signature: signature, Traits: op.SideEffect, InferMeta: requireIDs, Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, send)}}
}

func requireIDs(m *op.Meta) error {
	if len(m.Types("ids")) == 0 {
		return errors.New("ids is empty, want at least one tensor")
	}
	return nil
}

// pickRows joins the ids of all slots, but for the padding, and their gradients.
func pickRows(c *op.Call) ([]int, *tensor.Tensor, error) {
	slots, gradients, width, padding := c.Tensors("ids"), c.Tensors("gradients"), c.Int("embedding_dim"), c.Int("padding_id")
	size, err := checkSlots(slots, gradients, width)
	if err != nil {
		return nil, nil, err
	}
	var rows []int
	var picked []float32
	for slot, ids := range slots {
		values := tensor.Values[float32](gradients[slot])
		for i, id := range ids.Ints() {
			if id != padding {
				rows, picked = append(rows, id), append(picked, values[i*width:][:width]...)
			}
		}
	}
	if c.Bool("scaled") {
		for i := range picked {
			picked[i] *= float32(size)
		}
	}
	joined, err := tensor.New(picked, len(rows), width)
	return rows, joined, err
}

// checkSlots returns the batch size that all slots share.
func checkSlots(slots, gradients []*tensor.Tensor, width int) (int, error) {
	if len(gradients) != len(slots) {
		return 0, fmt.Errorf("there are %d gradients, want one for each of the %d tensors of ids", len(gradients), len(slots))
	}
	size, err := batchSize(slots[0])
	if err != nil {
		return 0, err
	}
	for i, ids := range slots {
		if own, _ := batchSize(ids); own != size {
			return 0, fmt.Errorf("ids[%d] has the batch size %d, want %d as in ids[0]", i, own, size)
		}
		if !tensor.Ints.Has(ids.DType()) {
			return 0, fmt.Errorf("ids[%d] is %v, want integers", i, ids)
		}
		if g := gradients[i]; !tensor.Floats.Has(g.DType()) || width < 1 || g.Len() != ids.Len()*width {
			return 0, fmt.Errorf("gradient %d is %v, want embedding_dim, %d, floats for each of %d ids", i, g, width, ids.Len())
		}
	}
	return size, nil
}
