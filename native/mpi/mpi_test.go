package mpi

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
	"github.com/pir/pir/internal/ranks/transporttest"
	"github.com/pir/pir/internal/testenv"
)

// TestMain keeps the example, which starts MPI without a launcher, from starting a daemon or using the network.
func TestMain(m *testing.M) {
	_, missing := load()
	if os.Getenv("OMPI_COMM_WORLD_RANK") == "" {
		missing = errors.Join(missing, os.Setenv("OMPI_MCA_ess_singleton_isolated", "1"), os.Setenv("OMPI_MCA_pml", "ob1"), os.Setenv("OMPI_MCA_btl", "self"))
	}
	testenv.RunExamples(m, missing)
}

// onRanks runs the calling test again under mpirun, where it does work, and returns what that printed.
// On a rank it reports false.
func onRanks(t *testing.T, size int, medium testenv.Medium, work func(w *World)) (output string, launched bool, err error) {
	if os.Getenv("OMPI_COMM_WORLD_RANK") != "" {
		w, err := Open()
		require.NoError(t, err)
		work(w)
		return "", false, w.Close()
	}
	printed, err := testenv.MPIRun(t, size, medium, os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
	return string(printed), true, err
}

func passOnRanks(t *testing.T, size int, medium testenv.Medium, work func(w *World)) {
	output, launched, err := onRanks(t, size, medium, work)
	require.NoError(t, err, output)
	if launched {
		require.Equal(t, size, strings.Count(output, "PASS"), output)
	}
}

func TestTransportInSharedMemoryAndSmallPieces(t *testing.T) {
	passOnRanks(t, 3, testenv.SharedMemory, func(w *World) {
		pieceBytes = 5000
		transporttest.Run(t, w.Size(), w.Run)
	})
}

func TestTransportOverTCP(t *testing.T) {
	passOnRanks(t, 2, testenv.TCP, func(w *World) { transporttest.Run(t, w.Size(), w.Run) })
}

func TestMisuse(t *testing.T) {
	passOnRanks(t, 2, testenv.SharedMemory, func(w *World) {
		assert.Panics(t, func() { _ = (*World)(nil).ID() }, "Go still handles faults")
		_, err := Open()
		assert.ErrorContains(t, err, "only once")
		if w.ID() == 0 { // the other rank goes straight to Close
			assert.EqualError(t, w.Run(t.Context(), waitForever), "rank 1: MPI has been closed")
			assert.ErrorIs(t, w.Run(t.Context(), waitForever), errClosed)
		}
	})
}

// Rank 1's word of its failure reaches rank 0 at once, and is still on its way to rank 2, which waits for rank 0.
func TestAFailureIsHeardBeforeTheEndsThatItCauses(t *testing.T) {
	passOnRanks(t, 3, testenv.SharedMemory, func(w *World) {
		assert.EqualError(t, w.Run(t.Context(), func(ctx context.Context, rank core.Rank) error {
			switch rank.ID() {
			case 1:
				ranks.Of(rank).Transport.(*job).post(0, letter{kind: failure, culprit: 1, body: []byte("out of paper")})
			case 2:
				return ranks.Of(rank).Together(ctx, &ranks.Intent{Op: "sum", Group: []int{0, 2}}, nil)
			}
			<-ctx.Done()
			return nil
		}), "rank 1: out of paper")
	})
}

func waitForever(ctx context.Context, rank core.Rank) error {
	_, err := ranks.Of(rank).Receive(ctx, driver.AnyRank, 1)
	return err
}

// endsEarly wants a job whose ranks would never return by themselves to be ended, with a message.
func endsEarly(t *testing.T, want string, main func(context.Context, core.Rank) error) {
	t.Parallel()
	output, _, err := onRanks(t, 2, testenv.TCP, func(w *World) { _ = w.Run(t.Context(), main) })
	require.Error(t, err)
	require.Contains(t, output, want)
}

func TestAKilledRankEndsTheOthers(t *testing.T) {
	endsEarly(t, "signal 9", func(ctx context.Context, rank core.Rank) error {
		if self, err := os.FindProcess(os.Getpid()); err == nil && rank.ID() == 1 {
			_ = self.Kill()
		}
		return waitForever(ctx, rank)
	})
}

func TestARankThatIgnoresAFailureIsKilled(t *testing.T) {
	endsEarly(t, "rank 1: out of paper; 5s later some ranks are still at work", func(_ context.Context, rank core.Rank) error {
		if rank.ID() == 0 {
			time.Sleep(time.Hour)
		}
		return errors.New("out of paper")
	})
}

func TestOpenSaysWhatToInstall(t *testing.T) {
	t.Setenv("PIR_MPI", "libabsent.so")
	_, err := Open()
	require.ErrorContains(t, err, "Open MPI")
	require.Regexp(t, "install it|this build has no MPI", err.Error())
}
