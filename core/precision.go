package core

import (
	"fmt"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// Precision is the arithmetic of a session's matmuls and dense convolutions. Empty means Float32.
type Precision string

// The precisions.
const (
	// Float32 computes what the model says.
	Float32 Precision = "float32"
	// Int8 rounds the weights and the input of each layer to 8 bits, where that is faster and its weights allow it.
	// It needs no calibration. Results differ from those in float32 by a few parts in a hundred.
	Int8 Precision = "int8"
)

// passes returns those that a session applies.
func (o Options) passes() ([]rewrite.Pass, error) {
	asWritten := o.Unoptimized || o.CheckNumerics
	switch {
	case o.Precision != "" && o.Precision != Float32 && o.Precision != Int8:
		return nil, fmt.Errorf("the precision is %q, want %q or %q", o.Precision, Float32, Int8)
	case o.Precision == Int8 && asWritten:
		return nil, fmt.Errorf("the precision %s needs the passes, so the session cannot be unoptimized or check numerics", Int8)
	case asWritten:
		return passes.Required(), nil
	case o.Device != nil:
		return passes.OptimizeForGPU(), nil
	case o.Precision == Int8:
		return append(passes.Optimize(), quantize), nil
	}
	return passes.Optimize(), nil
}

// quantize chooses layers for this processor.
var quantize = rewrite.Pass{Name: "quantize", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	backend, err := cpu.New(1)
	if err != nil {
		return err
	}
	return c.Run(passes.Quantize(backend.Int8Speedup()), passes.DeadCode)
}}

// NarrowWeights stores the model's large float32 weights in float16, bfloat16 or int8, and adds ordinary ops that widen
// them, so that Paddle still runs it. Sessions keep them narrow. After an error the model is as it was.
func (m *Model) NarrowWeights(dtype tensor.DType) error {
	if !fused.NarrowWeights.Has(dtype) {
		return fmt.Errorf("weights cannot be stored as %v, want float16, bfloat16 or int8", dtype)
	}
	return m.Apply(passes.StoreWeights(dtype))
}
