// Command dataparallel trains a small network on several workers. Each works on its share of the data, and
// push_dense sends its gradients to a parameter table on rank 0.
//
//	go run ./examples/dataparallel -ranks 4 -checkpoint table.pdiparams
//	go build ./examples/dataparallel && mpirun -n 4 ./dataparallel -mpi -checkpoint table.pdiparams
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/mpi"
)

func main() {
	job := training{out: os.Stdout}
	ranks := flag.Int("ranks", 2, "the number of workers in this process")
	underMPI := flag.Bool("mpi", false, "be one of the workers that mpirun starts")
	flag.IntVar(&job.steps, "steps", 1000, "the pushes that each worker makes")
	flag.BoolVar(&job.free, "async", false, "let no worker wait for another, and use Adam in place of SGD")
	flag.StringVar(&job.checkpoint, "checkpoint", "", "a .pdiparams `file` to resume from, if it exists, and to save to")
	flag.Parse()

	var err error
	if *underMPI {
		err = runUnderMPI(job)
	} else {
		err = core.RunRanks(context.Background(), *ranks, job.run)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runUnderMPI(job training) error {
	world, err := mpi.Open()
	if err != nil {
		return err
	}
	defer func() { _ = world.Close() }()
	return world.Run(context.Background(), job.run)
}
