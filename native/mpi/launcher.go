package mpi

import (
	"fmt"
	"os"
	"strconv"
)

// checkLauncher compares the size of MPI's world with what the launcher says. Under one that Open MPI does not
// recognise, each process is a world of its own, and would give its part of a result for the whole.
func checkLauncher(size int) error {
	// mpirun decides for itself how much of a Slurm allocation to use.
	if os.Getenv("OMPI_COMM_WORLD_SIZE") == strconv.Itoa(size) {
		return nil
	}
	slurm := "SLURM_STEP_NUM_TASKS" // of srun, which may also use only a part
	if os.Getenv(slurm) == "" {
		slurm = "SLURM_NTASKS"
	}
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", slurm, "PADDLE_TRAINERS_NUM", "PADDLE_GLOBAL_SIZE"} {
		if launched, err := strconv.Atoi(os.Getenv(name)); err == nil && launched != size {
			return fmt.Errorf("the launcher's %s is %d, but Open MPI finds a job of size %d: start the ranks with Open MPI's own mpirun, or with srun --mpi=pmix",
				name, launched, size)
		}
	}
	return nil
}
