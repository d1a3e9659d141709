package levels

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func filled(value func() float32, shape ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(shape).Len())
	for i := range values {
		values[i] = value()
	}
	return tensor.Must(tensor.Vector(values...).Reshape(shape...))
}

func TestBoundedLevelsKeepTheBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, value := range map[string]func() float32{
		"normal":   func() float32 { return float32(random.NormFloat64()) },
		"positive": random.Float32,
		"equal":    func() float32 { return -3 },
		"zero":     func() float32 { return 0 },
	} {
		const outs, ins, taps = 70, 21, 9
		filter := filled(value, outs, ins, 3, 3)
		r := Matrix{filter, 0}.Bounded()
		require.Less(t, r.Error, 0.013, name)
		weights, positive, negative := tensor.Values[float32](filter), map[[2]int]int{}, map[[2]int]int{}
		for i, level := range tensor.Values[int8](r.Levels) {
			out := i / (ins * taps)
			require.InDelta(t, weights[i], float32(level)*r.Scales[out], float64(r.Scales[out]), name)
			group := [2]int{out, driver.LevelGroup(i%taps*ins + i/taps%ins)}
			positive[group], negative[group] = positive[group]+max(int(level), 0), negative[group]-min(int(level), 0)
			require.LessOrEqual(t, max(positive[group], negative[group]), driver.LevelBound, name)
		}
	}
}

func TestTheErrorsOfAColumnCancel(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	m := Matrix{filled(func() float32 { return float32(random.NormFloat64()) }, 500, 20), 1}
	r, totals := m.Bounded(), make([]float32, 20)
	for i, w := range tensor.Values[float32](m.Tensor) {
		totals[i%20] += w/r.Scales[i%20] - float32(tensor.Values[int8](r.Levels)[i])
	}
	require.InDeltaSlice(t, make([]float32, 20), totals, 0.501)
}

func TestOwnLevelsAreFoundOnlyWhereThereAreSome(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	m := Matrix{filled(func() float32 { return float32(random.NormFloat64()) }, 40, 6), 1}
	require.Nil(t, m.OwnLevels())
	nearest, weights := m.Nearest(), tensor.Values[float32](m.Tensor)
	for i, level := range tensor.Values[int8](nearest.Levels) {
		weights[i] = float32(level) * nearest.Scales[i%6]
	}
	require.Equal(t, nearest.Levels.Bytes(), m.OwnLevels().Levels.Bytes())
}

func TestAWeightThatIsNotFiniteSpoilsTheError(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		m := Matrix{tensor.Must(tensor.Vector(1, 2, float32(bad), 4).Reshape(2, 2)), 0}
		require.True(t, math.IsNaN(m.Bounded().Error))
		require.True(t, math.IsNaN(m.Nearest().Error))
	}
}
