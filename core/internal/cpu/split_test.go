package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func TestSplitGEMMs(t *testing.T) {
	for i, c := range []struct {
		batch, m, k, n int
		kept           bool
	}{{1, 250, 150, 331, true}, {2, 95, 800, 140, true}, {2, 700, 190, 223, false}} {
		require.True(t, splittingPays(matrixShape{kernel.AMX, c.k, c.n}, c.m, 1, c.kept), c)
		r := newRig(tensor.Float32, uint64(i))
		matrices := func(rows, columns int) driver.View {
			return driver.Dense(r.noise(c.batch*rows*columns), tensor.Shape{c.batch, rows, columns})
		}
		s := &driver.GEMM{DType: r.dtype, Batch: tensor.Shape{c.batch}, M: c.m, K: c.k, N: c.n, A: matrices(c.m, c.k), B: matrices(c.k, c.n), Out: matrices(c.m, c.n)}
		s.Bias, s.Residual, s.Activation.Kind = r.noise(c.n), matrices(c.m, c.n).Buffer, driver.Gelu
		constants := r.constants(s.B.Buffer)
		if !c.kept {
			s.A.Strides[1], s.A.Strides[2], constants = 1, c.m, r.constants()
		}
		exact, double := *s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		r.expectEverywhere(t, s, constants, double.values(s.Out.Buffer), sumMagnitude(c.k))
	}
}

func TestSplitConvs(t *testing.T) {
	for groups := 1; groups <= 2; groups++ {
		r := newRig(tensor.Float32, 0)
		s := r.convOf(layer{25, 23, 62 * groups, 140 * groups, 3, 2})
		s.Groups, s.Filter = groups, r.noise(62*140*9*groups)
		b := &builder{Backend: &Backend{set: kernel.AMX}}
		require.True(t, splittingPays(b.filterShape(s, slidesOf(s)), s.Output.Len(), windowRuns(s, slidesOf(s)).Len(), true))
		exact, double := *s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		r.expectEverywhere(t, s, r.constants(s.Filter), double.values(s.Out), sumMagnitude(62*9))
	}
}

func TestFewRowsAreNotSplit(t *testing.T) {
	for _, rows := range []int{0, 1, 8, 32} {
		require.False(t, splittingPays(matrixShape{kernel.AMX, 1024, 1024}, rows, 1, true), rows)
	}
	require.False(t, splittingPays(matrixShape{kernel.AVX512, 1024, 1024}, math.MaxInt16, 1, true))
}
