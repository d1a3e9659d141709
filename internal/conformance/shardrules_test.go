//go:build !wasm

package conformance_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/internal/testenv"
)

var everyAxis = flag.Bool("every-axis", false, "shard every case along every axis of its feeds, not each op's case along one")

// TestShardedCases holds the sharding rules to Paddle's answers, by splitting the feeds that meet a rule.
func TestShardedCases(t *testing.T) {
	for n, c := range allCases(t) {
		if !testenv.Sampled(n) || !c.Judged() || !*everyAxis && !strings.HasPrefix(c.Name, "ops-pir") && !strings.HasPrefix(c.Name, "ops-more") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			model := load(t, c)
			plans := feedSplits(t, model, inputsOf(t, c))
			if len(plans) > 0 && !*everyAxis {
				plans = plans[n%len(plans):][:1]
			}
			for _, plan := range plans {
				job := sharded(t, model, plan.Mesh, plan.Placements)
				job.Options = core.Options{Unoptimized: true, Threads: 1}
				require.NoError(t, c.Check(t.Context(), job), "%v", plan)
			}
		})
	}
}

// feedSplits fixes a model's sizes, and returns a plan for each axis that a few ranks can share. Sequences have none.
func feedSplits(t *testing.T, model *core.Model, inputs arrays) []shard.Plan {
	for _, input := range model.Inputs() {
		if inputs[input.Name].LoD() != nil {
			return nil
		}
		require.NoError(t, model.FixInput(input.Name, inputs[input.Name].Shape()...))
	}
	var plans []shard.Plan
	for _, feed := range feedsWithRules(model) {
		for axis, size := range inputs[feed].Shape() {
			ranks := 2
			for size%ranks != 0 && ranks < 5 {
				ranks++
			}
			if size > 0 && size%ranks == 0 {
				plans = append(plans, shard.Plan{Mesh: shard.Mesh{ranks}, Placements: placements{feed: {shard.Split(axis)}}})
			}
		}
	}
	return plans
}

// feedsWithRules names the feeds that an op with a sharding rule reads, alone or in a vector.
func feedsWithRules(model *core.Model) []string {
	var names []string
	for o := range model.Body.Walk() {
		schema := model.Registry.Lookup(o.Name)
		if schema == nil || !shard.HasRule(schema) && o.Name != ir.CombineOp {
			continue
		}
		for _, operand := range o.Operands() {
			if source := operand.Op(); source != nil && (source.Name == "pd_op.data" || source.Name == "pd_op.feed") {
				name, _ := source.Attrs["name"].(ir.String)
				names = append(names, string(name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
