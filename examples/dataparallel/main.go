// Command dataparallel trains a small network on several workers. Each works on its share of the data, and
// push_dense sends its gradients to a parameter table on rank 0.
//
//	go run ./examples/dataparallel -ranks 4 -checkpoint table.pdiparams
//	go build ./examples/dataparallel && mpirun -n 4 ./dataparallel -mpi -checkpoint table.pdiparams
package main

import (
	"context"
	"flag"
	"os"

	"github.com/pir/pir/core"
	"github.com/pir/pir/examples/internal/launch"
)

func main() {
	job := training{out: os.Stdout}
	flag.IntVar(&job.steps, "steps", 1000, "the pushes that each worker makes")
	flag.BoolVar(&job.free, "async", false, "let no worker wait for another, and use Adam in place of SGD")
	flag.StringVar(&job.checkpoint, "checkpoint", "", "a .pdiparams `file` to resume from, if it exists, and to save to")
	launch.Main(2, func(ctx context.Context, rank core.Rank) error { return job.run(ctx, rank) })
}
