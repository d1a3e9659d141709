package shader

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// half is a weight that is stored in float16.
type half struct {
	driver.Weight
	length int
	dtype  tensor.DType
}

func (h half) Len() int { return h.length }

func (h half) DType() tensor.DType { return h.dtype }

func (h half) Stored() driver.Weight { return half{length: h.length, dtype: tensor.Float16} }

func TestAWeightOf16BitsStaysSo(t *testing.T) {
	const n, x, w, out = 8, 1, 2, 3
	matrix, one := func(id driver.Buffer) driver.View { return driver.Dense(id, tensor.Shape{n, n}) }, driver.Extent{1, 1, 1}
	conv := func(channels int, size driver.Extent) driver.Step {
		window := driver.Window{Input: size, Output: one, Size: size, Stride: one, Dilation: one}
		return &driver.Conv{DType: tensor.Float32, Batch: 1, InChannels: channels, OutChannels: channels, Groups: 1, Window: window, X: x, Filter: w, Out: out}
	}
	for _, step := range []driver.Step{
		&driver.GEMM{DType: tensor.Float32, M: n, N: n, K: n, A: matrix(x), B: matrix(w), Out: matrix(out)},
		&driver.GEMM{DType: tensor.Float32, M: n, N: n, K: n, A: matrix(w), B: matrix(x), Out: matrix(out)},
		&driver.Gather{DType: tensor.Float32, Axis: driver.Axis{Outer: 1, Extent: n, Inner: n}, Count: 1, X: w, Indices: x, Out: out},
		conv(n, one), conv(n/2, driver.Extent{1, 2, 2}),
	} {
		p := NewProgram(discrete, func(id driver.Buffer) driver.Weight {
			return map[driver.Buffer]driver.Weight{w: half{length: n * n, dtype: tensor.Float32}}[id]
		})
		require.True(t, p.Add(step))
		require.Len(t, p.Weights, 1, step.Describe())
		for _, weight := range p.Weights {
			require.Equal(t, 2*n*n, weight.Size(), step.Describe())
		}
	}
}
