package op

import (
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Datum is what a value holds during a run: a tensor, the tensors of a vector or a tensor array, or nothing.
// Once it is made, neither the list nor the tensors change.
type Datum struct {
	Tensor *tensor.Tensor
	List   []*tensor.Tensor
}

// DatumOf returns the contents that a type knows.
func DatumOf(t ir.Type) Datum {
	d := Datum{Tensor: t.Const}
	if t.Kind == ir.Tensor && t.Const == nil && t.Shape.Len() == 0 {
		d.Tensor, _ = tensor.Zeros(t.DType, t.Shape...) // stays nil if another dimension is unknown
	}
	if t.Const != nil && t.LoD != nil && t.Const.LoD() == nil { // contents that infer-meta worked out
		if divided, err := t.Const.WithLoD(t.LoD...); err == nil {
			d.Tensor = divided
		}
	}
	for _, item := range t.Items {
		d.List = append(d.List, DatumOf(item).Tensor)
	}
	return d
}

// Type returns the type of a value of the given kind that holds d.
func (d Datum) Type(kind ir.Kind) ir.Type {
	switch {
	case d.Tensor != nil:
		return ir.ConstOf(d.Tensor)
	case kind == ir.Vector:
		items := make([]ir.Type, len(d.List))
		for i, t := range d.List {
			items[i] = Datum{Tensor: t}.Type(ir.Tensor)
		}
		return ir.VectorOf(items...)
	case kind == ir.TensorArray:
		return ir.Type{Kind: kind}
	}
	return ir.Type{}
}
