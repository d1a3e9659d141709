package custom_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/ir"
)

// bump adds 1 to every item of a vector, in place.
var bump = declare("bump", "V@VECTOR", "W@VECTOR", inPlace("V@VECTOR", "W@VECTOR"), kernel(func(c *custom.Call) error {
	for _, item := range c.Outputs["W@VECTOR"] {
		for i := range floats(item) {
			floats(item)[i]++
		}
	}
	return nil
}))

func TestAVectorAndItsItemsAreOne(t *testing.T) {
	bumped := func(b *ir.Builder, items ...*ir.Value) *ir.Value { return b.Value("custom_op.bump_", items) }
	for name, c := range map[string]struct {
		body func(b *ir.Builder, x *ir.Value) *ir.Value
		want []float32
	}{
		"the items": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			y := b.Value("scale", x, 10)
			bumped(b, x, y)
			bumped(b, y)
			return b.Value("add", x, y)
		}, []float32{14, 25}},
		"a twin that is not written": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			y, twin := b.Value("scale", x, 10), b.Value("scale", x, 10)
			bumped(b, y)
			return b.Value("concat", []*ir.Value{y, twin})
		}, []float32{11, 21, 10, 20}},
		"an earlier vector of them": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			earlier := b.Combine(x, b.Value("scale", x, 10))
			bumped(b, x)
			return b.Value("concat", earlier)
		}, []float32{2, 3, 10, 20}},
		"an item taken out before": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			halves := b.Value("split_with_num", x, 2)
			second := b.Value(ir.SliceOp, halves, 1)
			b.Value("custom_op.bump_", halves)
			return second
		}, []float32{3}},
		"a write to an item of the result": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			b.Value("scale_", b.Split(bumped(b, x))[0], 10)
			return x
		}, []float32{20, 30}},
		"a write in a loop": {func(b *ir.Builder, x *ir.Value) *ir.Value {
			below := func(b *ir.Builder) *ir.Value {
				return b.Value("less_than", b.Value("min", x), b.Value("full", []int{}, 4))
			}
			loop := ir.NewOp("pd_op.while", []*ir.Value{below(b)}, nil)
			body := b.At(loop.AddRegion().Block())
			bumped(body, x)
			body.Yield(below(body))
			b.Insert(loop)
			return x
		}, []float32{4, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			model := build(t, c.body, bump)
			gives(t, model, c.want...)
			optimize, err := core.Passes("optimize")
			require.NoError(t, err)
			require.NoError(t, model.Apply(optimize...))
			gives(t, model, c.want...)
		})
	}
}

func TestGradientsSeeAnItemAsItWasRead(t *testing.T) {
	grad := declare("bump_grad", "W@VECTOR@GRAD", "V@VECTOR@GRAD", inPlace("W@VECTOR@GRAD", "V@VECTOR@GRAD"))
	model := build(t, func(b *ir.Builder, x *ir.Value) *ir.Value {
		square := b.Value("multiply", x, x)
		b.Value("custom_op.bump_", []*ir.Value{x})
		return b.Value("multiply", square, x)
	}, bump, grad)
	gives(t, model, 2, 12)
	backward, err := model.Gradient(core.GradientOptions{})
	require.NoError(t, err)
	gives(t, backward, 1*5, 2*16) // x²(x+1) has the slope 3x² + 2x, and the cotangent is [1 2]
}
