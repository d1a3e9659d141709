package exec

import (
	"errors"
	"fmt"
	"math/cmplx"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// ErrNotFinite is the error that Config.CheckNumerics gives.
var ErrNotFinite = errors.New("not finite")

// checkNumerics adds a task that looks through an op's results.
func (p *planner) checkNumerics(n *node, results []binding) {
	if p.executable.CheckNumerics {
		p.tasks = append(p.tasks, task{op: n.op, reads: buffersOf(results), host: func(r *run) error {
			return checkFinite(r.viewAll(results))
		}})
	}
}

func checkFinite(results []op.Datum) error {
	for i, result := range results {
		for _, t := range append([]*tensor.Tensor{result.Tensor}, result.List...) {
			if t == nil || !(tensor.Floats | tensor.Complexes).Has(t.DType()) {
				continue
			}
			for at, v := range tensor.Values[complex128](t) {
				if cmplx.IsNaN(v) || cmplx.IsInf(v) {
					culprit := real(v) + imag(v) // whichever part is not finite
					return fmt.Errorf("result %d, %v, is %w: element %d is %v", i, t, ErrNotFinite, at, culprit)
				}
			}
		}
	}
	return nil
}
