package shard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
)

// Each of two ranks holds half the rows of a matrix, and they add up their products.
func Example() {
	model, err := core.NewModel()
	if err != nil {
		log.Fatal(err)
	}
	b, w := model.Builder(), tensor.Must(tensor.New([]float32{1, 2, 3, 4, 5, 6, 7, 8}, 4, 2))
	b.Op("fetch", b.Value("matmul", b.Value("data", "x", []int{4}, tensor.Float32), model.AddParameter("w", w)), "y", 0)

	plan := shard.Plan{Mesh: shard.Mesh{2}, Placements: map[string][]shard.Placement{"w": {shard.Split(0)}}}
	err = core.RunRanks(context.Background(), plan.Mesh.Size(), func(ctx context.Context, rank core.Rank) error {
		local, err := plan.Apply(model, rank.ID())
		if err != nil {
			return err
		}
		session, err := core.NewSession(local, core.Options{Rank: rank, Rings: plan.Mesh.Rings()})
		if err != nil {
			return err
		}
		outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, 1, 1, 1)})
		if err == nil && rank.ID() == 1 {
			fmt.Println("holds", tensor.Values[float32](local.Params["w"]), "and gives", tensor.Values[float32](outputs[0]))
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: holds [5 6 7 8] and gives [16 20]
}
