package table_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
)

const program = `
%g = "data"() {name: "w@GRAD", shape: [2], dtype: float32}
%ids = "builtin.combine"(%g)
"push_dense"(%ids) {table_id: 1, input_names: ["w@GRAD"]}`

// Four ranks each push a gradient to a table that lives on rank 0.
func Example() {
	model, err := core.LoadFS(fstest.MapFS{"push.pir": {Data: []byte(program)}}, "push.pir")
	if err != nil {
		log.Fatal(err)
	}
	weights, err := table.Dense(map[string]*tensor.Tensor{"w": tensor.Vector[float32](10, 10)}, table.SGD{Rate: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	err = core.RunRanks(context.Background(), 4, func(ctx context.Context, rank core.Rank) error {
		hosted := map[int]*table.Table{}
		if rank.ID() == 0 {
			hosted[1] = weights
		}
		return table.Serve(ctx, rank, hosted, func(client *table.Client) error {
			session, err := core.NewSession(model, core.Options{Rank: rank, Tables: client})
			if err != nil {
				return err
			}
			_, err = session.Run(ctx, map[string]*tensor.Tensor{"w@GRAD": tensor.Vector(1, float32(rank.ID()))})
			return err
		})
	})
	if err != nil {
		log.Fatal(err)
	}
	after := weights.Snapshot()
	fmt.Println(tensor.Values[float32](after.Values["w"]), "after", after.Version, "pushes")
	// Output: [8 7] after 4 pushes
}
