package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/testenv"
)

const (
	// margin bounds the relative difference between the losses of runs that differ in their workers.
	margin = 1e-3
	steps  = 300
	// With roleVariable set, the test binary is the command. Its value is the rank that gets killed, or "none".
	roleVariable   = "DATAPARALLEL_VICTIM"
	checkpointName = "table.pdiparams"
)

func TestMain(m *testing.M) {
	victim := os.Getenv(roleVariable)
	if victim == "" {
		os.Exit(m.Run())
	}
	if victim == os.Getenv("OMPI_COMM_WORLD_RANK") {
		go dieWhileTraining()
	}
	main()
}

// dieWhileTraining kills this process once a checkpoint holds some pushes.
func dieWhileTraining() {
	for range time.Tick(time.Millisecond) {
		if pushes, _, _ := inspect(training{checkpoint: checkpointName}); pushes > 0 {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
		}
	}
}

// inspect opens a job's checkpoint.
func inspect(job training) (pushes int, loss float32, err error) {
	model, err := network()
	if err != nil {
		return 0, 0, err
	}
	weights, err := job.openTable(model)
	if err != nil {
		return 0, 0, err
	}
	saved := weights.Snapshot()
	loss, err = lossOf(context.Background(), model, saved.Values)
	return int(saved.Version), loss, err
}

func saved(t *testing.T, job training) (pushes int, loss float32) {
	pushes, loss, err := inspect(job)
	require.NoError(t, err)
	return pushes, loss
}

func newJob(t *testing.T, steps int) training {
	return training{steps: steps, checkpoint: filepath.Join(t.TempDir(), checkpointName), out: io.Discard}
}

// lossAlone returns the loss that one worker reaches.
func lossAlone(t *testing.T, steps int) float32 {
	job := newJob(t, steps)
	require.NoError(t, core.RunRanks(t.Context(), 1, job.run))
	_, loss := saved(t, job)
	return loss
}

// underMPI returns the command that runs a job on a process for each worker.
func underMPI(t *testing.T, job training, workers int, victim string) *exec.Cmd {
	t.Setenv(roleVariable, victim)
	program, err := os.Executable()
	require.NoError(t, err)
	command := testenv.MPIRun(t, workers, testenv.TCP, program, "-mpi", "-steps", strconv.Itoa(job.steps), "-checkpoint", checkpointName)
	command.Dir = filepath.Dir(job.checkpoint)
	return command
}

func TestAnyNumberOfWorkersReachesTheSameLoss(t *testing.T) {
	want := lossAlone(t, steps)
	require.Less(t, want, lossAlone(t, 0)/5)
	for _, workers := range []int{2, 3, 4} {
		job := newJob(t, steps)
		require.NoError(t, core.RunRanks(t.Context(), workers, job.run))
		pushes, loss := saved(t, job)
		assert.Equal(t, workers*steps, pushes)
		assert.InEpsilon(t, want, loss, margin, "%d workers", workers)
	}
}

func TestProcessesReachItToo(t *testing.T) {
	for _, workers := range []int{2, 4} {
		job := newJob(t, steps)
		output, err := underMPI(t, job, workers, "none").CombinedOutput()
		require.NoError(t, err, "%s", output)
		pushes, loss := saved(t, job)
		assert.Equal(t, workers*steps, pushes)
		assert.InEpsilon(t, lossAlone(t, steps), loss, margin, "%d workers", workers)
	}
}

func TestWorkersThatRunFreeLearn(t *testing.T) {
	job := newJob(t, steps)
	job.free = true
	require.NoError(t, core.RunRanks(t.Context(), 4, job.run))
	pushes, loss := saved(t, job)
	assert.Equal(t, 4*steps, pushes)
	assert.Less(t, loss, lossAlone(t, 0)/2)
}

// requireResumable checks that a job of some workers, which was cut short, has left a whole checkpoint.
// Other workers that go on from there must reach the loss of a run without a break.
func requireResumable(t *testing.T, job training, workers int) {
	pushes, _ := saved(t, job)
	require.Positive(t, pushes)
	require.Zero(t, pushes%(workers*reportEvery))
	job.steps, job.out = reportEvery, io.Discard
	require.NoError(t, core.RunRanks(t.Context(), workers+1, job.run))
	_, loss := saved(t, job)
	require.InEpsilon(t, lossAlone(t, pushes/workers+job.steps), loss, margin)
}

// tripwire calls a function at the second report.
type tripwire struct {
	reports int
	trip    func()
}

func (w *tripwire) Write(report []byte) (int, error) {
	if w.reports++; w.reports == 2 {
		w.trip()
	}
	return len(report), nil
}

func TestARankThatFailsEndsTheOthers(t *testing.T) {
	for _, victim := range []int{0, 2} {
		doomed, cancel := context.WithCancel(t.Context())
		job := newJob(t, math.MaxInt)
		job.out = &tripwire{trip: cancel}
		err := core.RunRanks(t.Context(), 3, func(ctx context.Context, rank core.Rank) error {
			if rank.ID() == victim {
				ctx = doomed
			}
			return job.run(ctx, rank)
		})
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorContains(t, err, fmt.Sprint("rank ", victim))
		requireResumable(t, job, 3)
	}
}

func TestARankThatIsKilledEndsTheOthers(t *testing.T) {
	for _, victim := range []string{"0", "1"} {
		job := newJob(t, math.MaxInt32)
		command := underMPI(t, job, 2, victim)
		output, _ := command.CombinedOutput()
		require.Equal(t, 128+9, command.ProcessState.ExitCode(), "mpirun reports the signal, and is not itself killed for taking too long:\n%s", output)
		requireResumable(t, job, 2)
	}
}
