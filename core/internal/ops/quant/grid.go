package quant

import (
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// maxBits is the widest integer that values can be quantised to.
const maxBits = 32

// A grid is the integers that values are rounded to: a scale maps to top.
type grid struct {
	top float64
	// restores says that the integers are scaled back afterwards.
	restores bool
}

// topOf returns the largest signed integer of that many bits.
func topOf(bits int) float64 { return math.Ldexp(1, bits-1) - 1 }

func wantBits(name string, bits int) error {
	if bits < 1 || bits > maxBits {
		return fmt.Errorf("%s is %d, want 1 to %d", name, bits, maxBits)
	}
	return nil
}

// quantize writes out from x and its scale, which broadcasts to it. One wrong bit can change a whole level,
// so the arithmetic is Paddle's, in Paddle's order.
func (g grid) quantize(l *lowering.Call, result string, x, scale driver.Tensor) {
	factor := l.Compute(l.Temp(x.DType, scale.Shape), func(e *driver.Expr, in []driver.Term) {
		guarded := e.Apply(driver.Select, e.Apply(driver.Less, e.Constant(1e-30), in[0]), in[0], e.Apply(driver.Add, in[0], e.Constant(1e-6)))
		e.Apply(driver.Mul, e.Apply(driver.Div, e.Constant(1), guarded), e.Constant(g.top))
	}, scale)
	l.Compute(l.OutAs(result, x.DType), func(e *driver.Expr, in []driver.Term) {
		value, scale, factor := in[0], in[1], in[2]
		var level driver.Term
		if l.Int("round_type") == 0 {
			bounds := driver.Activation{Kind: driver.Clip, Alpha: -g.top - 1, Beta: g.top}
			level = roundHalfEven(e, e.Activate(bounds, e.Apply(driver.Mul, factor, value)))
		} else {
			clipped := e.Apply(driver.Min, e.Apply(driver.Max, value, e.Apply(driver.Neg, scale)), scale)
			level = roundHalfAway(e, e.Apply(driver.Mul, factor, clipped), x.DType)
		}
		if g.restores {
			restore(e, level, scale, g.top)
		}
	}, x, scale, factor)
}

func restore(e *driver.Expr, level, scale driver.Term, top float64) {
	e.Apply(driver.Div, e.Apply(driver.Mul, level, scale), e.Constant(top))
}

// roundHalfAway adds the float just below a half: with a half itself, the sum for that float would round up to 1.
func roundHalfAway(e *driver.Expr, x driver.Term, dtype tensor.DType) driver.Term {
	nearlyHalf := math.Nextafter(0.5, 0)
	if dtype == tensor.Float32 {
		nearlyHalf = float64(math.Nextafter32(0.5, 0))
	}
	size := e.Apply(driver.Floor, e.Apply(driver.Add, e.Apply(driver.Abs, x), e.Constant(nearlyHalf)))
	return e.Apply(driver.Select, e.Apply(driver.Less, x, e.Constant(0)), e.Apply(driver.Neg, size), size)
}

func roundHalfEven(e *driver.Expr, x driver.Term) driver.Term {
	half, below := e.Constant(0.5), e.Apply(driver.Floor, x)
	middle, halved := e.Apply(driver.Add, below, half), e.Apply(driver.Mul, below, half)
	odd := e.Apply(driver.Less, e.Apply(driver.Floor, halved), halved)
	up := e.Apply(driver.Select, e.Apply(driver.Equal, x, middle), odd, e.Apply(driver.Less, middle, x))
	return e.Apply(driver.Add, below, up)
}
