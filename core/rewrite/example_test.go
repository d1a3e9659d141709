package rewrite_test

import (
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// A pass of one rule, which turns x·sigmoid(x) into silu(x).
func ExampleGreedy() {
	findSilu := rewrite.Greedy("find-silu", rewrite.Rule{
		Name: "gate",
		Root: "multiply",
		Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
			gate := r.Producer(in.Value("y"), "sigmoid")
			if gate == nil || gate.Value("x") != in.Value("x") {
				return nil
			}
			return []*ir.Value{r.Value("silu", in.Value("x"))}
		},
	})

	model, err := core.NewModel()
	if err != nil {
		log.Fatal(err)
	}
	b := model.Builder()
	x := b.Value("data", "x", []int{-1, 8}, tensor.Float32)
	b.Op("fetch", b.Value("multiply", x, b.Value("sigmoid", x)), "y", 0)

	err = model.ApplyTraced(func(event rewrite.Event) {
		if event.Op != nil {
			fmt.Println(event.Rule, "replaces", event.Op.Name)
		}
	}, findSilu)
	if err != nil {
		log.Fatal(err)
	}
	for o := range model.Body.Ops() {
		fmt.Println(o.Name)
	}
	// Output:
	// gate replaces pd_op.multiply
	// pd_op.data
	// pd_op.silu
	// pd_op.fetch
}
