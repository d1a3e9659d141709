package core_test

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func ExampleRunRanks() {
	model, _ := core.NewModel()
	b := model.Builder()
	x := b.Value("data", ir.Named{"name": "x", "shape": []int{2}, "dtype": tensor.Int64})
	b.Op("fetch", b.Value("all_reduce", x), "sum", 0)

	err := core.RunRanks(context.Background(), 3, func(ctx context.Context, rank core.Rank) error {
		session, err := core.NewSession(model, core.Options{Rank: rank})
		if err != nil {
			return err
		}
		outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Vector(int64(rank.ID()), 10)})
		if err == nil && rank.ID() == 0 {
			fmt.Println(outputs[0].Ints())
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// [3 30]
	// <nil>
}
