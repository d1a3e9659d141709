package core_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func Example() {
	ctx, folder, pixels := context.Background(), "../examples/sample/reader", make([]float32, 3*32*128)
	model, err := core.Load(folder)
	if err != nil {
		log.Fatal(err)
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	image, err := tensor.New(pixels, 1, 3, 32, 128)
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": image})
	if err != nil {
		log.Fatal(err)
	}
	scores := tensor.Values[float32](outputs[0])
	fmt.Println(model.Inputs()[0], "->", outputs[0], "of", len(scores))
	// Output: x: float32[-1, 3, 32, -1] -> float32[1, 64, 96] of 6144
}

func ExampleDecompose() {
	model, err := core.NewModel()
	if err != nil {
		log.Fatal(err)
	}
	b := model.Builder()
	b.Op("fetch", b.Value("softmax", b.Value("square", b.Value("data", "x", []int{4}, tensor.Float32))), "y", 0)
	err = model.Apply(core.Decompose(core.DecomposeOptions{Deny: []string{"softmax"}, Strict: true}))
	if err != nil {
		log.Fatal(err)
	}
	for o := range model.Body.Ops() {
		fmt.Println(o.Name)
	}
	// Output:
	// pd_op.data
	// pd_op.multiply
	// pd_op.softmax
	// pd_op.fetch
}

// Four ranks add up their numbers.
func ExampleRunRanks() {
	model, err := core.NewModel()
	if err != nil {
		log.Fatal(err)
	}
	b := model.Builder()
	b.Op("fetch", b.Value("c_allreduce_sum", b.Value("data", "x", []int{1}, tensor.Int64)), "total", 0)

	work := func(ctx context.Context, rank core.Rank) error {
		session, err := core.NewSession(model, core.Options{Rank: rank})
		if err != nil {
			return err
		}
		outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Vector(int64(rank.ID()))})
		if err == nil && rank.ID() == 0 {
			fmt.Println(outputs[0].Ints())
		}
		return err
	}
	err = core.RunRanks(context.Background(), 4, work)
	if err != nil {
		log.Fatal(err)
	}
	// Output: [6]
}
