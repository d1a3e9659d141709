package control

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// A library has no terminal of its own, so print only passes its operand on. Fetch the value to see it.
var printTensor = declare.Op{
	Signature: `print(Tensor in, int first_n = -1, str message = "", int summarize = 20, bool print_tensor_name = true,
		bool print_tensor_type = true, bool print_tensor_shape = true, bool print_tensor_layout = true,
		bool print_tensor_lod = true, str print_phase = "BOTH", bool is_forward = true) -> out`,
	Legacy:    []declare.Legacy{{Type: "print"}},
	InferMeta: infermeta.Unchanged,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
}

var assertion = declare.Op{
	Signature: "assert(Tensor cond, Tensor[]? data, int64 summarize = -1)",
	Traits:    op.SideEffect,
	Legacy:    []declare.Legacy{{Type: "assert"}},
	InferMeta: func(*op.Meta) error { return nil },
	Symbolic:  dimsAssert,
	Kernels: onHost(func(c *op.Call) error {
		if slices.Contains(tensor.Values[bool](c.Tensor("cond")), false) {
			return errors.New("an assertion in the model does not hold")
		}
		return nil
	}),
}

// depend orders x after dep, which a program that runs in order needs nothing for.
var depend = declare.Op{
	Signature: "depend(Tensor x, Tensor[]? dep) -> out",
	Legacy:    []declare.Legacy{{Type: "depend"}},
	InferMeta: infermeta.Unchanged,
	Symbolic:  symbolic.Copy,
	Kernels:   []op.Kernel{lowering.View},
	Gradient:  adjoint.Identity,
}

func dimsAssert(o *symbolic.Op) {
	conditions, _ := o.Operand("cond").Contents()
	for _, condition := range conditions {
		o.Require(condition.Truth())
	}
}
