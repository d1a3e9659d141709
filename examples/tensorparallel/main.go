// Command tensorparallel divides a transformer's heads and feed-forward layers among ranks, as Megatron-LM does,
// and compares their answer with that of the whole model.
//
//	go run ./examples/tensorparallel -ranks 4
//	go build ./examples/tensorparallel && mpirun -n 4 ./tensorparallel -mpi
package main

import (
	"context"
	"fmt"
	"math"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/examples/internal/launch"
)

func main() { launch.Main(2, work) }

// megatron splits the columns of the matrices that open each block. The biases, the heads, the rows of the matrices
// that close the blocks, and the all-reduce after those, all follow from that.
func megatron(ranks int) shard.Plan {
	plan := shard.Plan{Mesh: shard.Mesh{ranks}, Placements: map[string][]shard.Placement{}}
	for layer := range layers {
		for _, matrix := range []string{"query", "key", "value", "up"} {
			plan.Placements[fmt.Sprintf("%d.%s.w", layer, matrix)] = []shard.Placement{shard.Split(1)}
		}
	}
	return plan
}

// work is all that a rank does, in this process or under MPI.
func work(ctx context.Context, rank core.Rank) error {
	whole, err := newTransformer() // core.Load would do as well
	if err != nil {
		return err
	}
	plan := megatron(rank.Size())
	local, err := plan.Apply(whole, rank.ID())
	if err != nil {
		return err
	}
	got, err := encode(ctx, local, core.Options{Rank: rank, Rings: plan.Mesh.Rings()})
	if err != nil || rank.ID() != 0 {
		return err
	}
	want, err := encode(ctx, whole, core.Options{})
	if err != nil {
		return err
	}
	const tolerance = 1e-4
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			return fmt.Errorf("element %d is %v, and %v in the whole model", i, got[i], want[i])
		}
	}
	fmt.Printf("each of %d ranks holds %d of %d weights, and takes part in %d all-reduces\n", rank.Size(), weights(local), weights(whole), allReduces(local))
	fmt.Println("their answer is the whole model's, within", tolerance)
	return nil
}

func encode(ctx context.Context, model *core.Model, options core.Options) ([]float64, error) {
	session, err := core.NewSession(model, options)
	if err != nil {
		return nil, err
	}
	ids := tensor.Must(tensor.New([]int64{3, 14, 15, 92, 65, 35, 89, 79, 32, 38}, 2, 5))
	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"ids": ids})
	if err != nil {
		return nil, err
	}
	return tensor.Values[float64](outputs[0]), nil
}

func weights(model *core.Model) (count int) {
	for _, weight := range model.Params {
		count += weight.Len()
	}
	return count
}

func allReduces(model *core.Model) (count int) {
	for o := range model.Body.Ops() {
		if o.Name == "pd_op.all_reduce" {
			count++
		}
	}
	return count
}
