package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// longestWave is the wavelength of a position encoding's slowest sine, over 2π.
const longestWave = 10000

// addPositionEncoding gives alpha·x + beta·encoding, for x[batch, time, features] or for rows that a LoD divides.
// The encoding has sines of the time in the first half of the features, and cosines in the second.
var addPositionEncoding = declare.Op{
	Signature: "add_position_encoding(Tensor x, float alpha = 1, float beta = 1) -> out",
	Legacy:    []declare.Legacy{{Type: "add_position_encoding"}},
	InferMeta: func(m *op.Meta) error {
		if x := m.Shape("x"); len(x) > 0 && x[len(x)-1]%2 == 1 {
			return fmt.Errorf("x has the shape %v, want an even number of features", x)
		}
		m.SetLike("out", "x")
		return infermeta.WantRank(m, "x", 2, 3)
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, runAddPositionEncoding)},
}

func runAddPositionEncoding(c *op.Call) error {
	t := c.Type("x")
	timeOf := func(row int) int { return row % t.Shape[1] }
	if t.Rank() == 2 {
		if len(t.LoD) == 0 {
			return errors.New("x has rank 2 and no LoD, want one or rank 3")
		}
		offsets := t.LoD[len(t.LoD)-1]
		timeOf = func(row int) int {
			next, _ := slices.BinarySearch(offsets, row+1)
			return row - offsets[next-1]
		}
	}
	x, out := op.In[float64](c, "x"), op.Out[float64](c, "out")
	half, alpha, beta := t.Shape[t.Rank()-1]/2, c.Float("alpha"), c.Float("beta")
	waves := memory.Make[float64](half)
	for k := range waves {
		waves[k] = longestWave
		if half > 1 {
			waves[k] = math.Pow(longestWave, float64(k)/float64(half-1))
		}
	}
	c.For(len(x)/max(2*half, 1), 2*half, func(first, end int) {
		for row := first; row < end; row++ {
			time := float64(timeOf(row))
			for k, wave := range waves {
				sin, cos := math.Sincos(time / wave)
				i := 2*half*row + k
				out[i], out[i+half] = alpha*x[i]+beta*sin, alpha*x[i+half]+beta*cos
			}
		}
	})
	return nil
}
