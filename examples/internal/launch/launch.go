// Package launch starts the ranks of the distributed examples: as goroutines, or one in each process of mpirun.
package launch

import (
	"context"
	"errors"
	"flag"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/mpi"
)

// Work is all that a rank does.
type Work = func(ctx context.Context, rank core.Rank) error

// Main adds the flags -ranks and -mpi, parses the command line, and runs the work. It exits if that fails.
func Main(defaultRanks int, work Work) {
	ranks := flag.Int("ranks", defaultRanks, "the number of ranks in this process")
	underMPI := flag.Bool("mpi", false, "be one of the ranks that mpirun starts")
	flag.Parse()
	if err := run(context.Background(), *ranks, *underMPI, work); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, ranks int, underMPI bool, work Work) error {
	if !underMPI {
		return core.RunRanks(ctx, ranks, work)
	}
	world, err := mpi.Open()
	if err != nil {
		return err
	}
	return errors.Join(world.Run(ctx, work), world.Close())
}
