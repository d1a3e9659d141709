package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/mpi"
)

// Under mpirun -np 2 the program is two ranks, and by itself it is one. The function would also do for [core.RunRanks].
func Example() {
	world, err := mpi.Open()
	if err != nil {
		log.Fatal(err)
	}
	err = world.Run(context.Background(), func(_ context.Context, rank core.Rank) error {
		fmt.Println("rank", rank.ID(), "of", rank.Size()) // a session takes it as core.Options.Rank
		return nil
	})
	if err := errors.Join(err, world.Close()); err != nil {
		log.Fatal(err)
	}
	// Output: rank 0 of 1
}
