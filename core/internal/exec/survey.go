package exec

import (
	"strings"

	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Runnable returns the reason why an op cannot run, if there is one. An op that has a decomposition can.
func Runnable(registry *op.Registry, o *ir.Op) error {
	args := registry.Args(o)
	if args == nil {
		return ir.ErrUnknownOp
	}
	structural := strings.HasPrefix(o.Name, "builtin.") || o.Name == ir.YieldOp || args.Schema.Traits.Has(op.Feed|op.Fetch)
	if structural || len(args.Schema.Kernels) == 0 && args.Schema.Decompose != nil {
		return nil
	}
	_, err := args.Kernels(op.AnyBackend, typesOf(o.Results()))
	return err
}

// FLOPs counts the arithmetic in the steps of an op whose shapes are known. Any other op counts as none.
func FLOPs(registry *op.Registry, o *ir.Op) (total int64) {
	args, operandTypes, resultTypes := registry.Args(o), typesOf(o.Operands()), typesOf(o.Results())
	if args == nil || !all(operandTypes, sized) || !all(resultTypes, sized) {
		return 0
	}
	operands := mapped(operandTypes, func(t ir.Type) []driver.Buffer {
		return mapped(t.Tensors(), func(ir.Type) driver.Buffer { return nowhere{}.Temp(0) })
	})
	kernels, _ := args.Kernels(op.Device, resultTypes)
	for _, kernel := range kernels {
		if steps, _, err := lowering.Run(kernel, nowhere{}, args, operands, resultTypes); err == nil {
			for _, step := range steps {
				total += step.FLOPs()
			}
			break
		}
	}
	return total
}

// nowhere is the allocator for steps that never run.
type nowhere struct{}

func (nowhere) Temp(int) driver.Buffer                { return 1 }
func (nowhere) Constant(*tensor.Tensor) driver.Buffer { return 1 }

func typesOf(values []*ir.Value) []ir.Type {
	return mapped(values, func(v *ir.Value) ir.Type {
		if v == nil {
			return ir.Type{}
		}
		return v.Type
	})
}
