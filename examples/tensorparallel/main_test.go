package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/testenv"
)

// TestMain lets mpirun start this binary as the command.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "-mpi") {
		main()
		return
	}
	m.Run()
}

func Example() {
	fmt.Println(core.RunRanks(context.Background(), 4, work))
	// Output:
	// each of 4 ranks holds 93624 of 343968 weights, and takes part in 6 all-reduces
	// their answer is the whole model's, within 0.0001
	// <nil>
}

func TestUnderMPI(t *testing.T) {
	output, err := testenv.MPIRun(t, 2, testenv.SharedMemory, os.Args[0], "-mpi").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "each of 2 ranks holds 177072 of 343968 weights, and takes part in 6 all-reduces")
}
