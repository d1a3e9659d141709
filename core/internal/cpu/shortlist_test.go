package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func TestShortlistKeepsTheGreatest(t *testing.T) {
	const depth, columns = 128, 2053
	scale := func(values []float32, by float32) {
		for i := range values {
			values[i] *= by
		}
	}
	infinity := float32(math.Inf(1))
	for name, c := range map[string]struct {
		change func(x, w, bias []float32)
		spares bool
	}{
		"noise":       {func(_, _, _ []float32) {}, true},
		"dead column": {func(_, w, _ []float32) { clear(w[:depth]) }, true},
		"ties": {func(x, w, bias []float32) {
			for _, column := range []int{70, 900, columns - 1} {
				copy(w[column*depth:], x)
				bias[column] = 0
			}
		}, true},
		"all that counts is lost in 8 bits": {func(x, w, bias []float32) {
			clear(bias)
			x[0], w[1500*depth] = 0, 1e6
			copy(w[1500*depth+1:], x[1:])
		}, false},
		"large bias":      {func(_, _, bias []float32) { copy(bias, slices.Repeat([]float32{1e9}, columns)) }, false},
		"masked":          {func(_, _, bias []float32) { bias[3] = -infinity }, true},
		"zero row":        {func(x, _, _ []float32) { clear(x) }, false},
		"huge row":        {func(x, _, _ []float32) { scale(x, 1e35) }, false},
		"tiny weights":    {func(_, w, bias []float32) { scale(w, 1e-37); clear(bias) }, false},
		"infinite weight": {func(_, w, _ []float32) { w[777] = infinity }, false},
		"NaN":             {func(_, w, _ []float32) { w[7777] = infinity - infinity }, false},
	} {
		r := newRig(tensor.Float32, 1)
		s := driver.GEMM{
			DType: r.dtype, M: 1, K: depth, N: columns, Epilogue: driver.Epilogue{Bias: r.noise(columns)},
			A: driver.Dense(r.noise(depth), tensor.Shape{1, depth}), Out: driver.Dense(r.noise(columns), tensor.Shape{1, columns}),
			B: driver.View{Buffer: r.noise(depth * columns), Strides: []int{1, depth}},
		}
		floats := func(name driver.Buffer) []float32 { return tensor.Values[float32](r.tensors[name]) }
		c.change(floats(s.A.Buffer), floats(s.B.Buffer), floats(s.Bias))
		sets := kernel.Available()
		device, constants := &Backend{threads: 3, set: sets[len(sets)-1]}, r.constants(s.B.Buffer)
		run := func(s driver.GEMM) []float32 {
			task, frame := r.prepareOn(t, device, &s, constants)
			require.NoError(t, task.Run(frame))
			return slices.Clone(floats(s.Out.Buffer))
		}
		want := run(s)
		s.OnlyGreatest = true
		greatest, estimated := slices.Max(want), 0
		for i, got := range run(s) {
			if math.Float32bits(got) != math.Float32bits(want[i]) {
				require.True(t, got < greatest && want[i] < greatest, "%s: column %d is %v, not %v, beside %v", name, i, got, want[i], greatest)
				estimated++
			}
		}
		require.True(t, !c.spares || estimated > columns/2, "%s: only %d columns were spared", name, estimated)
	}
}
