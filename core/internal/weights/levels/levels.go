// Package levels rounds weights to int8, with a scale for each output channel.
package levels

import (
	"context"
	"math"
	"runtime"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const top = math.MaxInt8

// Matrix is the weights of a layer, which are not empty. Each index of Axis is a column: an output channel.
// For a filter that is axis 0, and the input channels are axis 1.
type Matrix struct {
	*tensor.Tensor
	Axis int
}

// Rounded is a matrix as levels, in its own shape, which stand for their products with their column's scale.
type Rounded struct {
	Levels *tensor.Tensor
	Scales []float32
	// Error is the relative change of the weights, as a root mean square. It is NaN if one is not finite.
	Error float64
}

// Depth returns the number of weights in a column.
func (m Matrix) Depth() int { return m.Len() / m.Shape()[m.Axis] }

// Nearest takes the nearest level to each weight, with 127 for the largest of its column.
func (m Matrix) Nearest() *Rounded {
	return m.round(func(levels []int8, column []float32) float32 { return roundBy(levels, column, largest(column)/top) })
}

// OwnLevels returns the levels that the weights were made from, or nil if they were not.
func (m Matrix) OwnLevels() *Rounded {
	const exact = 1e-5
	if r := m.Nearest(); r.Error < exact {
		return r
	}
	scale := largest(tensor.Values[float32](m.Tensor)) / top
	if r := m.round(func(levels []int8, column []float32) float32 { return roundBy(levels, column, scale) }); r.Error < exact {
		return r
	}
	return nil
}

// Bounded returns levels within [driver.LevelBound], which costs normally distributed weights about three quarters of a bit.
func (m Matrix) Bounded() *Rounded { return m.round(roundBounded) }

func largest(values []float32) (most float32) {
	var bits uint32
	for _, x := range values {
		bits = max(bits, math.Float32bits(x)&^(1<<31))
	}
	return math.Float32frombits(bits)
}

// roundBy returns the scale that it used, which is never too small to divide by.
func roundBy(levels []int8, column []float32, scale float32) float32 {
	scale = max(scale, 1e-30)
	for k, w := range column {
		levels[k] = int8(math.RoundToEven(float64(w / scale)))
	}
	return scale
}

func roundBounded(levels []int8, column []float32) float32 {
	// Rounding can take a group a little past the bound. Then it is tried again with room for that.
	for room := float32(0); ; room++ {
		scale := roundBy(levels, column, max(largest(column)/top, largestGroup(column)/(driver.LevelBound-room)))
		if room >= 2 || largestGroup(levels) <= driver.LevelBound {
			balance(levels, column, scale)
			return scale
		}
	}
}

// balance rounds a few weights that lie near halfway the other way, until the column's errors add up to about nothing.
// The inputs of a layer mostly have one sign, so that sum would otherwise be a bias in every result.
func balance(levels []int8, column []float32, scale float32) {
	var total float32
	for k, w := range column {
		total += w/scale - float32(levels[k])
	}
	step := float32(math.Copysign(1, float64(total)))
	left := int(abs(total) + 0.5)
	for nearness := 2 * float32(left) / float32(len(column)); left > 0 && nearness < 1; nearness *= 2 {
		for k, w := range column {
			if left == 0 || step*(w/scale-float32(levels[k])) <= max(0, 0.5-nearness) || abs(float32(levels[k])+step) > top {
				continue
			}
			levels[k] += int8(step)
			if largestGroup(levels[k&^7:min(k&^7+8, len(levels))]) <= driver.LevelBound {
				left--
			} else {
				levels[k] -= int8(step)
			}
		}
	}
}

// largestGroup returns the most that the positive or the negative values of a [driver.LevelGroup] add up to.
func largestGroup[T int8 | float32](column []T) (most float32) {
	for start := 0; start < len(column); start += 8 {
		var sum, size [2]float32
		for k, w := range column[start:min(start+8, len(column))] {
			group := driver.LevelGroup(k) & 1
			sum[group], size[group] = sum[group]+float32(w), size[group]+abs(float32(w))
		}
		if larger := max(size[0]+abs(sum[0]), size[1]+abs(sum[1])) / 2; larger > most {
			most = larger
		}
	}
	return most
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// positions returns where the weights of the first column lie, in the order of [driver.LevelGroup], and the step to the next column.
func (m Matrix) positions() (offsets []int, step int) {
	shape := m.Shape()
	offsets, step = make([]int, m.Depth()), shape[m.Axis+1:].Len()
	for k := range offsets {
		if m.Axis == 0 && len(shape) > 2 {
			offsets[k] = k%shape[1]*shape[2:].Len() + k/shape[1]
		} else {
			offsets[k] = k/step*step*shape[m.Axis] + k%step
		}
	}
	return offsets, step
}

// round applies a way to round a column, which returns its scale.
func (m Matrix) round(roundColumn func(levels []int8, column []float32) float32) *Rounded {
	const together = 64 // columns in a part
	r := &Rounded{Levels: tensor.Must(tensor.Zeros(tensor.Int8, m.Shape()...)), Scales: make([]float32, m.Shape()[m.Axis])}
	weights, all := tensor.Values[float32](m.Tensor), tensor.Values[int8](r.Levels)
	offsets, step := m.positions()
	errors := make([]float64, len(r.Scales))
	// Only cancellation makes this fail.
	_ = parallel.Run(context.Background(), runtime.GOMAXPROCS(0), (len(r.Scales)+together-1)/together, parallel.Func(func(_, part int) {
		column, levels := make([]float32, len(offsets)), make([]int8, len(offsets))
		for c := part * together; c < min(len(r.Scales), (part+1)*together); c++ {
			for k, offset := range offsets {
				column[k] = weights[c*step+offset]
			}
			r.Scales[c] = roundColumn(levels, column)
			errors[c] = squaredError(levels, column, r.Scales[c])
			for k, offset := range offsets {
				all[c*step+offset] = levels[k]
			}
		}
	}))
	for _, e := range errors {
		r.Error += e / float64(len(errors))
	}
	r.Error = math.Sqrt(r.Error)
	return r
}

// squaredError is relative to the column's own size, since what follows a layer may scale each channel by itself.
func squaredError(levels []int8, column []float32, scale float32) float64 {
	var change, size float64
	for k, w := range column {
		exact := float64(w / scale)
		change, size = change+(exact-float64(levels[k]))*(exact-float64(levels[k])), size+exact*exact
	}
	return change / max(size, 1)
}
