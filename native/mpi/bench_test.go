package mpi

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// The benchmarks sum 64 MiB of float32 over two ranks. bench/allreduce.py runs them with -benchtime 1x.
const (
	benchElements = 16 << 20
	benchRounds   = 25
)

type contender struct {
	name string
	run  func() error
}

func BenchmarkInProcess(b *testing.B) {
	require.NoError(b, core.RunRanks(b.Context(), 2, func(ctx context.Context, rank core.Rank) error { return race(ctx, b, rank, ones()) }))
}

func BenchmarkUnderMPI(b *testing.B) {
	if os.Getenv("OMPI_COMM_WORLD_RANK") == "" {
		b.Skip("runs under mpirun")
	}
	w, err := Open()
	require.NoError(b, err)
	x, sum, l := ones(), ones(), w.link
	bare := contender{"bare", func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.call("MPI_Allreduce", uintptr(start(x.Bytes())), uintptr(start(sum.Bytes())), benchElements, l.symbols["ompi_mpi_float"], l.symbols["ompi_mpi_op_sum"], l.world())
		return nil
	}}
	require.NoError(b, w.Run(b.Context(), func(ctx context.Context, rank core.Rank) error { return race(ctx, b, rank, x, bare) }))
	require.NoError(b, w.Close())
}

func ones() *tensor.Tensor { return tensor.Vector(slices.Repeat([]float32{1}, benchElements)...) }

// race times a session's runs and any others by turns, and reports the medians of rank 0.
func race(ctx context.Context, b *testing.B, rank core.Rank, x *tensor.Tensor, all ...contender) error {
	for _, name := range []string{"kept", "fetched"} {
		session, err := summing(rank, name == "fetched")
		if err != nil {
			return err
		}
		all = append(all, contender{name, func() error {
			_, err := session.Run(ctx, map[string]*tensor.Tensor{"x": x})
			return err
		}})
	}
	times := make([][]float64, len(all))
	for turn := range benchRounds * len(all) {
		if err := ranks.Of(rank).Barrier(ctx, "a new round"); err != nil {
			return err
		}
		i, started := turn%len(all), time.Now()
		if err := all[i].run(); err != nil {
			return err
		}
		times[i] = append(times[i], time.Since(started).Seconds()*1e3)
	}
	for i := 0; i < len(all) && rank.ID() == 0; i++ {
		slices.Sort(times[i])
		b.ReportMetric(times[i][benchRounds/2], all[i].name+"-ms")
	}
	return nil
}

// summing returns a session with one all_reduce. It fetches all of the sum, into new memory, or else one element.
func summing(rank core.Rank, fetchAll bool) (*core.Session, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	b := model.Builder()
	sum := b.Value("all_reduce", b.Value("data", ir.Named{"name": "x", "shape": []int{benchElements}, "dtype": tensor.Float32}))
	if !fetchAll {
		sum = b.Value("slice", sum, ir.Named{"axes": []int{0}, "starts": []int{0}, "ends": []int{1}})
	}
	if b.Op("fetch", sum, "sum", 0); b.Err() != nil {
		return nil, b.Err()
	}
	return core.NewSession(model, core.Options{Rank: rank})
}
