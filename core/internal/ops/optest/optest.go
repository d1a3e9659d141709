// Package optest runs single ops, for the tests of the families.
package optest

import (
	"context"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/tensor"
)

// Run computes an op on the CPU, with tensors in place of the values of ir.Builder.Op.
// A result that is not a single tensor is nil.
func Run(ctx context.Context, name string, args ...any) ([]*tensor.Tensor, error) {
	built, err := ops.Registry().Detached(name, args...)
	if err != nil {
		return nil, err
	}
	device, err := cpu.New(1)
	if err != nil {
		return nil, err
	}
	data, err := exec.New(exec.Config{Registry: ops.Registry(), Backend: device, Threads: 1}).Fold(ctx, built)
	results := make([]*tensor.Tensor, len(data))
	for i, datum := range data {
		results[i] = datum.Tensor
	}
	return results, err
}
