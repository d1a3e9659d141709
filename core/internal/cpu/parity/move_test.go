//go:build vulkan

package parity

import (
	"math"
	"slices"
	"testing"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var ofEverySize = []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Complex128}

func TestCopy(t *testing.T) {
	r := newRig(t)
	for _, dtype := range ofEverySize {
		backwards := driver.View{Buffer: r.bits(dtype, 191), Offset: 190, Strides: []int{-1, 0, -20}}
		spaced := driver.View{Buffer: r.bits(dtype, 333), Offset: 3, Strides: []int{50, 10, 2}}
		r.compare(&driver.Copy{DType: dtype, Shape: tensor.Shape{7, 3, 5}, From: backwards, To: spaced}, 0)
	}
	r.compare(&driver.Copy{DType: f32, Shape: tensor.Shape{0}, From: r.dense(0), To: r.dense(0)}, 0)
	const pastOneRowOfGroups = 65536*128 + 1
	one := driver.View{Buffer: r.noise(1), Strides: []int{0}}
	r.compare(&driver.Copy{DType: f32, Shape: tensor.Shape{pastOneRowOfGroups}, From: one, To: r.dense(pastOneRowOfGroups)}, 0)
}

func TestGather(t *testing.T) {
	r := newRig(t)
	for _, dtype := range ofEverySize {
		for _, last := range []int64{4, 5, -1, -5, -6, 1 << 32, 1<<32 - 1, 1 << 40, math.MinInt64} {
			for _, wraps := range []bool{false, true} {
				r.compare(&driver.Gather{
					DType: dtype, Axis: driver.Axis{Outer: 3, Extent: 5, Inner: 7}, Count: 3, Wraps: wraps, Padded: !wraps, Padding: 1 << 40,
					X: r.bits(dtype, 3*5*7), Indices: r.add(tensor.Vector(2, 0, last)), Out: r.bits(dtype, 3*3*7),
				}, 0)
			}
		}
	}
}

// integerEdges lie around the ends of each width, and around ties of rounding to a float.
func integerEdges() (values []int64) {
	for power := range 64 {
		for _, n := range []int64{1, 1<<24 + 1, 1<<24 + 3} {
			values = append(values, n<<power-1, n<<power, n<<power+1, -n<<power)
		}
	}
	return values
}

// numbers returns values of a dtype, with those at the edges of its order.
func numbers(dtype tensor.DType) *tensor.Tensor {
	if tensor.Floats.Has(dtype) {
		infinity := math.Inf(1)
		return tensor.Vector(math.NaN(), -math.NaN(), infinity, -infinity, 0, math.Copysign(0, -1), 1e-42, -1e-42, 1, 1+1e-12, -1, -2, 3e38).As(dtype)
	}
	return tensor.Vector[int64](
		math.MinInt64, math.MinInt64+1, -1<<40-5, -1<<32, -1<<31, -7, -1, 1, 2, 3, 7, 1<<31-1, 1<<31+1, 1<<32+3, 1<<40+9, math.MaxInt64, 0,
	).As(dtype)
}

var numberDTypes = []tensor.DType{tensor.Int32, tensor.Int64, f32, tensor.Float64}

func down(id driver.Buffer) driver.View { return driver.View{Buffer: id, Strides: []int{1, 0}} }

func across(id driver.Buffer) driver.View { return driver.View{Buffer: id, Strides: []int{0, 1}} }

func (r *rig) result(dtype tensor.DType, shape tensor.Shape) driver.View {
	return driver.Dense(r.bits(dtype, shape.Len()), shape)
}

func TestCompare(t *testing.T) {
	r := newRig(t)
	for _, dtype := range numberDTypes {
		values := numbers(dtype)
		x, shape := r.add(values), tensor.Shape{values.Len(), values.Len()}
		for set := 1; set < 7; set++ {
			results := [3]bool{set&1 != 0, set&2 != 0, set&4 != 0}
			r.compare(&driver.Compare{DType: dtype, Shape: shape, Results: results, X: down(x), Y: across(x), Out: r.result(tensor.Bool, shape)}, 0)
		}
	}
}

func TestInteger(t *testing.T) {
	r := newRig(t)
	for _, dtype := range []tensor.DType{tensor.Int32, tensor.Int64, tensor.Bool} {
		values := numbers(dtype)
		divisors := slices.DeleteFunc(slices.Clone(tensor.Values[int64](values)), func(n int64) bool { return n == 0 })
		for op := driver.IntAdd; op <= driver.IntMod; op++ {
			if dtype == tensor.Bool && (op < driver.IntAnd || op > driver.IntXor) {
				continue
			}
			for _, y := range []*tensor.Tensor{values, tensor.Vector(divisors...).As(dtype)} {
				shape := tensor.Shape{values.Len(), y.Len()}
				r.compare(&driver.Integer{DType: dtype, Op: op, Shape: shape, X: down(r.add(values)), Y: across(r.add(y)), Out: r.result(dtype, shape)}, 0)
			}
		}
	}
}

func TestWhere(t *testing.T) {
	r, shape := newRig(t), tensor.Shape{19, 11}
	for _, dtype := range ofEverySize[:4] {
		r.compare(&driver.Where{
			DType: dtype, Shape: shape, Condition: r.result(tensor.Bool, shape), X: down(r.bits(dtype, 19)), Y: across(r.bits(dtype, 11)), Out: r.result(dtype, shape),
		}, 0)
	}
}

func TestTake(t *testing.T) {
	r := newRig(t)
	for _, dtype := range ofEverySize {
		for _, last := range []int64{3, 4, -1, -4, -5, 1 << 32, math.MinInt64} {
			for _, wraps := range []bool{false, true} {
				r.compare(&driver.Take{
					DType: dtype, Shape: tensor.Shape{2, 2}, Inner: 3, Axes: []driver.TakenAxis{{Extent: 5, Stride: 12}, {Extent: 4, Stride: 3}}, Wraps: wraps,
					X: driver.View{Buffer: r.bits(dtype, 121), Offset: 1, Strides: []int{60, 0}}, Indices: r.add(tensor.Vector(4, 0, 1, 2, 0, 3, 2, last)), Out: r.bits(dtype, 12),
				}, 0)
			}
		}
	}
}

func TestCast(t *testing.T) {
	r := newRig(t)
	dtypes := []tensor.DType{tensor.Bool, tensor.Uint8, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Float16, tensor.BFloat16, f32}
	halfEdges := []float32{65504, 65519.99, 65520, 0x1p-24, 0x1p-25, 0x1.1p-25, 0x3p-25, 0x1.ffcp-15, 0x1.002p0, 0x1.006p0, 0x1.01p0, 0x1.03p0, 1e-42}
	for _, from := range dtypes {
		sources := []driver.Buffer{
			r.bits(from, 2001), r.add(tensor.Vector(integerEdges()...).As(from)), r.add(tensor.Vector(slices.Concat(edges, halfEdges)...).As(from)),
		}
		for _, to := range dtypes {
			for _, x := range sources {
				count := r.buffers[x].Len()
				r.compare(&driver.Cast{From: from, To: to, Len: count, X: x, Out: r.bits(to, count)}, 0)
			}
		}
	}
}
