package reduce

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/nhwc"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var positions = []declare.Op{position("argmax", "arg_max", driver.ArgMax), position("argmin", "arg_min", driver.ArgMin)}

func position(name, legacyType string, reduction driver.Reduction) declare.Op {
	return declare.Op{
		Signature: name + "(Tensor x, Scalar(int64) axis, bool keepdims = false, bool flatten = false, DataType dtype = int64) -> out",
		Traits:    op.Primitive,
		Legacy: []declare.Legacy{{Type: legacyType, Export: legacy.RefuseEmpty, Import: func(m *legacy.Import) {
			if m.Int("dtype") < 0 {
				m.Args["dtype"] = tensor.Int64
			}
		}}},
		InferMeta: func(m *op.Meta) error {
			if axis := m.Shape("axis"); !infermeta.Agree(axis.Len(), 1) {
				return fmt.Errorf("axis has the shape %v, want one element", axis)
			}
			dtype, err := indexDType(m)
			err = cmp.Or(err, setReduced(m, dtype))
			if m.Type("x").Rank() == 0 && m.Bool("keepdims") && !m.Bool("flatten") {
				m.Set("out", dtype, tensor.Shape{1}) // Paddle keeps an axis that was never there
			}
			return err
		},
		Symbolic: dimsReduced,
		Kernels: []op.Kernel{lowering.Kernel(tensor.Bools|tensor.Reals, func(l *lowering.Call) error {
			axes, err := axesOf(l.Args)
			collapse(l, reduction, l.OutAs("out", tensor.Int64), widened(l, l.In("x")), axes)
			return err
		})},
		Shard: shardOthers,
		NHWC:  positionNHWC,
	}
}

// positionNHWC serves a segmenter's last op. Without the channels, the axes have one order in both layouts.
func positionNHWC(b *ir.Builder, in *op.Args) []*ir.Value {
	if !in.Known("axis") || reducesAll(in) || nhwc.Axis(in.Int("axis")) != nhwc.Rank-1 {
		return nil
	}
	return prim.Rebuild(b, in, ir.Named{"x": nhwc.Of(b, in.Value("x")), "axis": b.Value("full", []int{1}, nhwc.Rank-1, tensor.Int64)})
}

func indexDType(m *op.Meta) (tensor.DType, error) {
	dtype := cmp.Or(m.DataType("dtype"), tensor.Int64)
	if !tensor.Ints.Has(dtype) {
		return dtype, fmt.Errorf("dtype is %v, want an integer type", dtype)
	}
	return dtype, nil
}
