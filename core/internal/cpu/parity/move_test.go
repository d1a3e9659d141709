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

func TestCompare(t *testing.T) {
	r := newRig(t)
	values := []int64{math.MinInt64, -1 << 32, -1, 0, 1, 1<<31 - 1, 1 << 31, 1 << 32, math.MaxInt64}
	x, shape := r.add(tensor.Vector(values...)), tensor.Shape{len(values), len(values)}
	for _, results := range [][3]bool{{true, false, false}, {false, true, false}, {false, true, true}} {
		r.compare(&driver.Compare{
			DType: tensor.Int64, Shape: shape, Results: results, Out: driver.Dense(r.bits(tensor.Bool, shape.Len()), shape),
			X: driver.View{Buffer: x, Strides: []int{1, 0}}, Y: driver.View{Buffer: x, Strides: []int{0, 1}},
		}, 0)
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
