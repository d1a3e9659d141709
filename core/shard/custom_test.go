package shard_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
)

type labels = map[string][]string

// rowSums declares an op that sums each row of X, and adds 1 to the items of V in place.
func rowSums(t *testing.T, rule func(*custom.Meta) (custom.Sharding, error)) []op.Def {
	floats := tensor.Values[float32]
	defs, err := custom.Defs(custom.Op{
		Name: "row_sums", Inputs: []string{"X", "V@VECTOR@OPTIONAL"}, Outputs: []string{"Out", "W@VECTOR"},
		InPlace: map[string]string{"V@VECTOR@OPTIONAL": "W@VECTOR"},
		Infer: func(m *custom.Meta) ([]custom.Type, error) {
			return []custom.Type{{DType: tensor.Float32, Shape: m.In("X").Shape[:1]}}, nil
		},
		Kernel: func(c *custom.Call) error {
			for i, x := range floats(c.In("X")) {
				floats(c.Out("Out"))[i/c.In("X").Shape()[1]] += x
			}
			for _, item := range c.Outputs["W@VECTOR"] {
				for i := range floats(item) {
					floats(item)[i]++
				}
			}
			return nil
		},
		Shard: rule,
	})
	require.NoError(t, err)
	return defs
}

func labelling(x, out string, v ...string) func(*custom.Meta) (custom.Sharding, error) {
	return func(*custom.Meta) (custom.Sharding, error) {
		return custom.Sharding{Inputs: labels{"X": {x}, "V@VECTOR@OPTIONAL": v}, Outputs: labels{"Out": {out}}}, nil
	}
}

// summing calls the op with X in a placement, and reads the items of V afterwards.
func summing(placement shard.Placement) func(scene) *ir.Value {
	return func(s scene) *ir.Value {
		first, second := s.Feed(4), s.Feed(2, 4)
		sums := s.Value("custom_op.row_sums_", s.put(s.Feed(4, 6), placement), []*ir.Value{first, second})
		return s.Value("multiply", s.Value("multiply", sums, first), second)
	}
}

func TestACustomOpFollowsItsRule(t *testing.T) {
	rule := labelling("rc", "r", "r", ".r")
	withoutV := func(s scene) *ir.Value { return s.Value("custom_op.row_sums_", s.put(s.Feed(4, 6), columns)) }
	for name, c := range map[string]struct {
		rule  func(*custom.Meta) (custom.Sharding, error)
		build func(scene) *ir.Value
		want  counts
	}{
		"by rows":         {rule, summing(rows), counts{"all_gather": 1}},
		"no sum in place": {rule, summing(columns), counts{"all_gather": 1}},
		"to a sum":        {rule, withoutV, counts{"all_reduce": 1}},
		"a whole axis":    {labelling("r.", "r"), withoutV, counts{"all_gather": 1}},
		"no rule":         {nil, withoutV, counts{"all_gather": 1}},
		"an empty rule":   {func(*custom.Meta) (custom.Sharding, error) { return custom.Sharding{}, nil }, withoutV, counts{"all_gather": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			g, plan := stage(t, shard.Mesh{2}, c.build, rowSums(t, c.rule)...)
			check(t, g, plan, c.want)
		})
	}
}

func TestAWrongRuleIsNamed(t *testing.T) {
	for want, rule := range map[string]func(*custom.Meta) (custom.Sharding, error){
		"labels 1 tensors in V@VECTOR@OPTIONAL, want 2":      labelling("rc", "r", "r"),
		"labels 1 axes of X, which has the shape [4, 6]":     labelling("r", "r", "r", ".r"),
		`labels X with "rr"`:                                 labelling("rr", "r", "r", ".r"),
		`labels Out with "1"`:                                labelling("rc", "1", "r", ".r"),
		"promises a piece [4] of result 0, but the op gives": labelling("rc", ".", "r", ".r"),
		"no rule today":                                      func(*custom.Meta) (custom.Sharding, error) { return custom.Sharding{}, errors.New("no rule today") },
		"Shard function panicked":                            func(*custom.Meta) (custom.Sharding, error) { panic("no luck") },
	} {
		g, plan := stage(t, shard.Mesh{2}, summing(rows), rowSums(t, rule)...)
		_, err := plan.Apply(g.Model, 0)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "custom_op.row_sums_")
	}
}
