package kernel

import (
	"math"

	"github.com/pir/pir/internal/driver"
)

// Activation returns f(x). It defines what the vector forms approximate.
func Activation(f driver.Activation, x float64) float64 {
	switch f.Kind {
	case driver.Relu:
		if x > 0 {
			return x
		}
		return 0
	case driver.Clip:
		return min(max(x, f.Alpha), f.Beta)
	case driver.LeakyRelu:
		if x > 0 {
			return x
		}
		return f.Alpha * x
	case driver.HardSigmoid:
		return min(max(f.Alpha*x+f.Beta, 0), 1)
	case driver.HardSwish:
		return x * min(max(f.Alpha*x+f.Beta, 0), 1)
	case driver.Sigmoid:
		return 1 / (1 + math.Exp(-x))
	case driver.Swish:
		return x / (1 + math.Exp(-x))
	case driver.Tanh:
		return math.Tanh(x)
	case driver.Gelu:
		return x * (1 + math.Erf(x/math.Sqrt2)) / 2
	case driver.GeluTanh:
		return x * (1 + math.Tanh(math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x))) / 2
	default:
		return x
	}
}

// Activate sets out[i] = f(x[i])·scale + shift for each element of x. The slices may be the same.
func (s Set) Activate(out, x []float32, f driver.Activation, scale, shift float32) {
	args := &activateArgs{
		variant: f.Kind, dst: out[:len(x)], x: x,
		alpha: float32(f.Alpha), beta: float32(f.Beta), scale: scale, shift: shift,
	}
	args.run(s)
}

type activateArgs struct {
	variant                   driver.ActivationKind
	dst, x                    []float32
	alpha, beta, scale, shift float32
}

func (args *activateArgs) portable() {
	f := driver.Activation{Kind: args.variant, Alpha: float64(args.alpha), Beta: float64(args.beta)}
	for i, x := range args.x {
		args.dst[i] = float32(Activation(f, float64(x)))*args.scale + args.shift
	}
}
