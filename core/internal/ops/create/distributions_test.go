package create

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDrawsHaveTheirMeanAndVariance(t *testing.T) {
	const draws = 20000
	for name, c := range map[string]struct {
		draw           func() float64
		mean, variance float64
	}{
		"a small gamma":    {func() float64 { return drawGamma(0.4) }, 0.4, 0.4},
		"a gamma":          {func() float64 { return drawGamma(7) }, 7, 7},
		"a small poisson":  {func() float64 { return drawPoisson(2.5) }, 2.5, 2.5},
		"a poisson":        {func() float64 { return drawPoisson(90) }, 90, 90},
		"a small binomial": {func() float64 { return drawBinomial(10, 0.3) }, 3, 2.1},
		"a binomial":       {func() float64 { return drawBinomial(1000, 0.2) }, 200, 160},
	} {
		var sum, squares float64
		for range draws {
			miss := c.draw() - c.mean
			sum, squares = sum+miss, squares+miss*miss
		}
		// Both bounds are seven standard errors or more.
		assert.InDelta(t, 0, sum/draws, 7*math.Sqrt(c.variance/draws), name)
		assert.InEpsilon(t, c.variance, squares/draws, 0.25, name)
	}
}
