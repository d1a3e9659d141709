package table

import (
	"cmp"
	"fmt"
	"math"
)

// Optimizer is how a table turns gradients into steps: [SGD] or [Adam].
type Optimizer interface {
	// moments is how many running means it keeps of each number.
	moments() int
	check() error
	// step changes values and their moments, for the count-th time.
	step(values, gradient []float32, moments [][]float32, count int64)
}

// SGD subtracts the gradient, times a learning rate.
type SGD struct{ Rate float64 }

func (SGD) moments() int { return 0 }

func (o SGD) check() error { return checkRate(o.Rate) }

func (o SGD) step(values, gradient []float32, _ [][]float32, _ int64) {
	rate := float32(o.Rate)
	for i, slope := range gradient {
		values[i] -= rate * slope
	}
}

// Adam is the optimizer of Kingma and Ba. Where they are 0, Beta1 is 0.9, Beta2 0.999 and Epsilon 1e-8, as in Paddle.
type Adam struct{ Rate, Beta1, Beta2, Epsilon float64 }

func (Adam) moments() int { return 2 }

func (o Adam) check() error {
	if !(o.Beta1 >= 0 && o.Beta1 < 1 && o.Beta2 >= 0 && o.Beta2 < 1 && o.Epsilon >= 0) {
		return fmt.Errorf("the optimizer is %+v, want betas from 0 to below 1 and an epsilon of 0 or more", o)
	}
	return checkRate(o.Rate)
}

func (o Adam) step(values, gradient []float32, moments [][]float32, count int64) {
	beta1, beta2 := cmp.Or(o.Beta1, 0.9), cmp.Or(o.Beta2, 0.999)
	// Both corrections of the moments' bias go into the rate and epsilon.
	correction := math.Sqrt(1 - math.Pow(beta2, float64(count)))
	rate, epsilon := o.Rate*correction/(1-math.Pow(beta1, float64(count))), cmp.Or(o.Epsilon, 1e-8)*correction
	means, squares := moments[0], moments[1]
	for i := range gradient {
		slope := float64(gradient[i])
		mean := beta1*float64(means[i]) + (1-beta1)*slope
		square := beta2*float64(squares[i]) + (1-beta2)*slope*slope
		values[i] -= float32(rate * mean / (math.Sqrt(square) + epsilon))
		means[i], squares[i] = float32(mean), float32(square)
	}
}

func checkRate(rate float64) error {
	if !(rate > 0 && rate <= math.MaxFloat32) {
		return fmt.Errorf("the learning rate is %v, want a finite number above 0", rate)
	}
	return nil
}
