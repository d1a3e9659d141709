package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

func TestLeadersAreTheFirstOfTheirColumns(t *testing.T) {
	const rows = 5
	values := []float32{float32(math.NaN()), float32(math.Inf(-1)), float32(math.Inf(1)), -1, 0, 2}
	forEachSet(t, func(t *testing.T, set Set) {
		random := rand.New(rand.NewPCG(1, 2))
		for columns := 1; columns < 90; columns++ {
			x := repeated(t, 0, rows*columns)
			for i := range x {
				x[i] = values[random.IntN(len(values))]
			}
			for _, reduction := range []driver.Reduction{driver.Maximum, driver.Minimum} {
				got, want := make([]int64, columns), make([]int64, columns)
				set.Leaders(reduction, got, x, rows, columns, repeated(t, -1, columns))
				ArgColumns(reduction, want, x, rows, columns, make([]float32, columns))
				require.Equal(t, want, got)
			}
		}
	})
}
