package conformance_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// TestDeclaredTypesDecideNoDType erases the dtypes of what a loaded model computes, and infers them again.
// The shapes stay, since they are hints for ranks that unknown dimensions leave open.
func TestDeclaredTypesDecideNoDType(t *testing.T) {
	eachCase(t, func(t *testing.T, _ conformance.Case, model *core.Model) {
		dtypes := map[*ir.Value][]tensor.DType{}
		for o := range model.Body.Walk() {
			schema := model.Registry.Lookup(o.Name)
			if schema == nil || schema.Traits.Has(op.Feed) || o.Name == ir.ParameterOp {
				continue
			}
			for _, v := range o.Results() {
				dtypes[v], v.Type = dtypesOf(v.Type), withoutDTypes(v.Type)
			}
		}
		require.NoError(t, model.Infer(model.Registry))
		for v, want := range dtypes {
			if v.NumUses() > 0 {
				require.Equal(t, want, dtypesOf(v.Type), v.Op().Name)
			}
		}
	})
}

func dtypesOf(t ir.Type) []tensor.DType {
	dtypes := []tensor.DType{t.DType}
	for _, item := range t.Items {
		dtypes = append(dtypes, item.DType)
	}
	return dtypes
}

func withoutDTypes(t ir.Type) ir.Type {
	erased := ir.Type{Kind: t.Kind, Shape: t.Shape, Items: slices.Clone(t.Items)}
	for i, item := range t.Items {
		erased.Items[i] = withoutDTypes(item)
	}
	return erased
}
