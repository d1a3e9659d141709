package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// sumMagnitude bounds the numbers that go into a finished sum of some products of noise.
func sumMagnitude(terms int) float64 { return 100 * math.Sqrt(float64(terms+1)) }

func TestGEMMMatchesPlainLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, size := drawRig(t, tensor.Float32), drawShape(t, 3, 200_000)
		s := driver.GEMM{DType: r.dtype, M: size[0], N: size[1], K: size[2], Batch: drawShape(t, rapid.IntRange(0, 2).Draw(t, "rank"), 6)}
		matrices := func(rows, columns int) tensor.Shape { return append(slices.Clone(s.Batch), rows, columns) }
		s.A, s.B, s.Out = r.drawView(t, matrices(s.M, s.K), true), r.drawView(t, matrices(s.K, s.N), true), r.drawRows(t, matrices(s.M, s.N))
		s.Epilogue = r.drawEpilogue(t, s.N, r.tensors[s.Out.Buffer].Len())
		exact, double := s, r.doubled()
		exact.DType = double.dtype
		double.run(t, &exact)
		// Where broadcasting makes all the terms of a sum equal, its rounding errors do not cancel.
		want, largest := double.values(s.Out.Buffer), 0.0
		for _, value := range want {
			largest = max(largest, math.Abs(value))
		}
		r.expectEverywhere(t, &s, r.drawConstants(t, s.B.Buffer, s.ChannelScale), want, 4*sumMagnitude(s.K)+10*largest)
	})
}

func TestGEMMOfEachType(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int64, tensor.Complex128} {
		r, square := newRig(dtype, 0), tensor.Shape{2, 2}
		s := &driver.GEMM{
			DType: dtype, M: 2, N: 2, K: 2,
			A: driver.Dense(r.of(1, 2, 3, 4), square), B: driver.Dense(r.of(5, 6, 7, 8), square), Out: driver.Dense(r.noise(4), square),
		}
		r.run(t, s)
		require.Equal(t, []float64{19, 22, 43, 50}, r.values(s.Out.Buffer), dtype)
	}
}

func TestEpilogueFollowsItsFormula(t *testing.T) {
	r := newRig(tensor.Float32, 0)
	s := &driver.GEMM{
		DType: r.dtype, M: 1, N: 3, K: 1,
		A: driver.Dense(r.of(2), tensor.Shape{1, 1}), B: driver.Dense(r.of(3, -3, math.NaN()), tensor.Shape{1, 3}), Out: driver.Dense(r.noise(3), tensor.Shape{1, 3}),
		Epilogue: driver.Epilogue{
			ChannelScale: r.of(10, 10, 10), Bias: r.of(1, 1, 1), Residual: r.of(4, 4, 4),
			Activation: driver.Activation{Kind: driver.Relu}, Affine: true, Scale: 2, Shift: 7,
		},
	}
	r.expectEverywhere(t, s, r.constants(), []float64{137, 7, 7}, 0)
}

func TestConstantsArePackedOnceAndFlushed(t *testing.T) {
	r, device, one := newRig(tensor.Float32, 0), &Backend{threads: 1}, tensor.Shape{1, 2}
	s := &driver.GEMM{
		DType: r.dtype, M: 1, N: 2, K: 1,
		A: driver.Dense(r.of(1e30), tensor.Shape{1, 1}), B: driver.Dense(r.of(1e-40, 1e-30), one), Out: driver.Dense(r.noise(2), one),
	}
	constants := r.constants(s.B.Buffer)
	for range 2 {
		task, frame := r.prepareOn(t, device, s, constants)
		require.NoError(t, task.Run(frame))
		r.expect(t, s.Out.Buffer, []float64{0, 1}, 0)
		clear(r.tensors[s.B.Buffer].Bytes())
	}
}

func TestAttentionMatchesItsFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, heads, size, depths := drawRig(t, tensor.Float32), drawShape(t, 2, 4), drawShape(t, 2, 4000), drawShape(t, 2, 300)
		s := &driver.Attention{
			Batch: heads[0], Heads: heads[1], Queries: size[0], Keys: size[1], Depth: min(depths[0], 40), ValueDepth: min(depths[1], 40), Scale: 0.02,
		}
		matrices := func(rows, columns int) tensor.Shape { return tensor.Shape{s.Batch, s.Heads, rows, columns} }
		s.Q, s.K = r.drawView(t, matrices(s.Queries, s.Depth), true), r.drawView(t, matrices(s.Keys, s.Depth), true)
		s.V, s.Out = r.drawView(t, matrices(s.Keys, s.ValueDepth), true), r.drawRows(t, matrices(s.Queries, s.ValueDepth))
		if rapid.Bool().Draw(t, "masked") {
			s.Mask = r.drawView(t, matrices(s.Queries, s.Keys), true)
		}
		r.expectEverywhere(t, s, r.drawConstants(t, s.K.Buffer, s.V.Buffer), r.naiveAttention(s), 30+float64(s.Keys)/8)
	})
}

func (r *rig) naiveAttention(s *driver.Attention) []float64 {
	heads, double := tensor.Shape{s.Batch, s.Heads}, r.doubled()
	at := func(view driver.View, head, row, column int) *float64 {
		return &tensor.Values[float64](double.tensors[view.Buffer])[batchOffset(view, heads, head)+row*view.Strides[2]+column*view.Strides[3]]
	}
	for i := range heads.Len() * s.Queries {
		head, query, weights, total := i/s.Queries, i%s.Queries, make([]float64, s.Keys), 0.0
		for key := range weights {
			for d := range s.Depth {
				weights[key] += s.Scale * *at(s.Q, head, query, d) * *at(s.K, head, key, d)
			}
			if s.Mask.Buffer != driver.None {
				weights[key] += *at(s.Mask, head, query, key)
			}
			weights[key] = math.Exp(weights[key])
			total += weights[key]
		}
		for d := range s.ValueDepth {
			sum := 0.0
			for key, weight := range weights {
				sum += weight / total * *at(s.V, head, key, d)
			}
			*at(s.Out, head, query, d) = sum
		}
	}
	return double.values(s.Out.Buffer)
}
