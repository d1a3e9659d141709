package control

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// join returns the type of a value that may be either of two. Paddle lets their dtypes and ranks differ, as a rule
// because one only holds the place of a variable that is not set yet; then the likely one decides.
func join(likely, other ir.Type) ir.Type {
	joined := likely.Bare()
	switch {
	case likely.Kind == ir.Vector && len(likely.Items) == len(other.Items):
		for i, item := range likely.Items {
			joined.Items[i] = join(item, other.Items[i])
		}
	case likely.Rank() == other.Rank():
		joined.Shape = slices.Clone(likely.Shape)
		for i, d := range other.Shape {
			if d != joined.Shape[i] {
				joined.Shape[i] = tensor.Unknown
			}
		}
	case isBlank(other), likely.Kind == ir.Tensor && likely.Shape.Len() == 1 && other.Shape.Len() == 1:
	case isBlank(likely):
		joined.Shape = other.Shape
	default:
		joined.Shape = infermeta.UnknownShape(likely.Rank())
	}
	return joined
}

// isBlank reports whether t is an array that says nothing of its elements.
func isBlank(t ir.Type) bool { return t.Kind == ir.TensorArray && t.Rank() == 0 }

// joinAll joins the types that two paths give to the same values.
func joinAll(likely, other []ir.Type) ([]ir.Type, error) {
	if len(likely) != len(other) {
		return nil, fmt.Errorf("one path gives %d values, and the other %d", len(likely), len(other))
	}
	joined := make([]ir.Type, len(likely))
	for i := range likely {
		if likely[i].Kind != other[i].Kind {
			return nil, fmt.Errorf("value %d is %v on one path, and %v on the other", i, likely[i], other[i])
		}
		joined[i] = join(likely[i], other[i])
	}
	return joined, nil
}

// wantOne checks that a condition or an index can be a single number.
func wantOne(name string, t ir.Type) error {
	if t.Kind != ir.Tensor || t.Shape.Known() && t.Shape.Len() != 1 {
		return fmt.Errorf("%s is %v, want one element", name, t)
	}
	return nil
}

func truth(cond op.Datum) (bool, error) {
	if err := wantOne("the condition", cond.Type(ir.Tensor)); err != nil {
		return false, err
	}
	return tensor.Values[bool](cond.Tensor)[0], nil
}

func onHost(run func(c *op.Call) error) []op.Kernel {
	return []op.Kernel{op.OnHost(tensor.AllDTypes, run)}
}
