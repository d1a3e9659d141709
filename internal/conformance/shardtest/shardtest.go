// Package shardtest runs a sharded model for tests.
package shardtest

import (
	"context"
	"fmt"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// Job holds the model of each rank.
type Job struct {
	Mesh    shard.Mesh
	Models  []*core.Model
	Options core.Options
}

// New divides a model.
func New(model *core.Model, plan shard.Plan) (*Job, error) {
	job := &Job{Mesh: plan.Mesh}
	for rank := range plan.Mesh.Size() {
		local, err := plan.Apply(model, rank)
		if err != nil {
			return nil, err
		}
		job.Models = append(job.Models, local)
	}
	return job, nil
}

// RunEach returns the outputs of each rank.
func (j *Job) RunEach(ctx context.Context, inputs map[string]*tensor.Tensor) ([][]*tensor.Tensor, error) {
	outputs := make([][]*tensor.Tensor, len(j.Models))
	return outputs, core.RunRanks(ctx, len(j.Models), func(ctx context.Context, rank core.Rank) error {
		options := j.Options
		options.Rank, options.Rings = rank, j.Mesh.Rings()
		session, err := core.NewSession(j.Models[rank.ID()], options)
		if err == nil {
			outputs[rank.ID()], err = session.Run(ctx, inputs)
		}
		return err
	})
}

// Run returns the outputs of rank 0, and fails unless the other ranks have the same.
func (j *Job) Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	outputs, err := j.RunEach(ctx, inputs)
	if err != nil {
		return nil, err
	}
	for rank, own := range outputs {
		for i, output := range own {
			if err := conformance.DefaultTolerance.Compare(output, outputs[0][i]); err != nil {
				return nil, fmt.Errorf("output %d differs between the ranks 0 and %d: %w", i, rank, err)
			}
		}
	}
	return outputs[0], nil
}

// Collectives counts those in the program of rank 0, by name. It is nil if there are none.
func (j *Job) Collectives() map[string]int {
	var counts map[string]int
	for o := range j.Models[0].Body.Walk() {
		if o.Attrs["ring_id"] == nil {
			continue
		}
		if counts == nil {
			counts = map[string]int{}
		}
		counts[strings.TrimPrefix(o.Name, "pd_op.")]++
	}
	return counts
}
