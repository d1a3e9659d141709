package custom_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

func Example() {
	relu := custom.Op{
		Name: "my_relu", Inputs: []string{"X"}, Outputs: []string{"Out"},
		Kernel: func(c *custom.Call) error {
			out := tensor.Values[float32](c.Out("Out"))
			for i, x := range tensor.Values[float32](c.In("X")) {
				out[i] = max(x, 0)
			}
			return nil
		},
	}
	defs, err := custom.Defs(relu)
	if err != nil {
		log.Fatal(err)
	}
	model, err := core.NewModel(defs...) // core.Load takes them too
	if err != nil {
		log.Fatal(err)
	}
	b := model.Builder()
	b.Op("fetch", b.Value("custom_op.my_relu", b.Value("data", "x", []int{-1}, tensor.Float32)), "y", 0)

	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := session.Run(context.Background(), map[string]*tensor.Tensor{"x": tensor.Vector[float32](-1, 2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[float32](outputs[0]))
	// Output: [0 2]
}

// The rule of Out = X · (W[0] + W[1] + …), times Gain if that is there.
func ExampleSharding() {
	product := custom.Op{
		Shard: func(m *custom.Meta) (custom.Sharding, error) {
			return custom.Sharding{
				Inputs: map[string][]string{
					"X":             {"mk"},
					"W@VECTOR":      slices.Repeat([]string{"kn"}, len(m.Inputs["W@VECTOR"])),
					"Gain@OPTIONAL": {"n"},
				},
				Outputs: map[string][]string{"Out": {"mn"}},
			}, nil
		},
	}
	rule, err := product.Shard(&custom.Meta{Inputs: map[string][]custom.Type{"W@VECTOR": make([]custom.Type, 2)}})
	fmt.Println(rule.Inputs["W@VECTOR"], err)
	// Output: [kn kn] <nil>
}
