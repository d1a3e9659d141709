//go:build vulkan

package parity

import (
	"math"
	"testing"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func TestUpdate(t *testing.T) {
	r := newRig(t)
	bounds := [][2]int64{{0, 1}, {2, 4}, {-3, -1}, {-1, 0}, {4, 4}, {3, 1}, {1, 1 << 40}, {math.MinInt64, 2}, {5, 6}, {1 << 32, 1<<32 + 1}}
	for _, dtype := range ofEverySize {
		for _, kind := range []driver.Update{{Count: 1}, {Count: 2}, {Count: 1, Single: true}, {Count: 2, Appends: true}, {Appends: true}} {
			for _, bound := range bounds {
				step, shape := kind, tensor.Shape{2, kind.Count, 3}
				step.Extent, step.Stride, step.Len = 5, 3, 30
				step.X, step.Start, step.End = r.bits(dtype, 30), r.integer(bound[0]), r.integer(bound[1])
				step.Patch = driver.Copy{
					DType: dtype, Shape: shape, From: driver.Dense(r.bits(dtype, shape.Len()), shape), To: driver.Dense(r.bits(dtype, 30), tensor.Shape{2, 5, 3}),
				}
				r.compare(&step, 0)
			}
		}
	}
	const long = 100_000
	whole := r.dense(long)
	r.compare(&driver.Update{
		X: whole.Buffer, Len: long, Patch: driver.Copy{DType: f32, Shape: tensor.Shape{1}, From: r.dense(1), To: whole},
		Count: 1, Extent: long, Stride: 1, Start: r.integer(3), End: r.integer(-2),
	}, 0)
}
