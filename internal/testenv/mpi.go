package testenv

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// Medium is what carries the data between ranks, by its name in Open MPI.
type Medium string

// The media.
const (
	SharedMemory Medium = "vader"
	TCP          Medium = "tcp" // on loopback
)

// patience is how long a command may take before it counts as hung.
const patience = 3 * time.Minute

// MPIRun returns the command that runs a program on that many ranks. It skips the test if there is no mpirun.
func MPIRun(t testing.TB, ranks int, medium Medium, program string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("mpirun"); err != nil {
		t.Skip("needs mpirun, from Open MPI")
	}
	loopback := "lo"
	if runtime.GOOS == "darwin" {
		loopback = "lo0"
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "mpirun", append([]string{
		"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", strconv.Itoa(ranks),
		"--mca", "pml", "ob1", "--mca", "btl", "self," + string(medium),
		"--mca", "btl_tcp_if_include", loopback, "--mca", "oob_tcp_if_include", loopback, program,
	}, args...)...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) } // so that it takes its ranks along
	command.WaitDelay = 10 * time.Second
	return command
}
