package op

import "github.com/pir/pir/internal/driver"

// Compute is like [Lowering.Map] for the formula that build makes of a term for each input. It returns out.
func (l *Lowering) Compute(out driver.Tensor, build func(e *driver.Expr, x []driver.Term), inputs ...driver.Tensor) driver.Tensor {
	var formula driver.Expr
	terms := make([]driver.Term, len(inputs))
	for i := range inputs {
		terms[i] = formula.Input(i)
	}
	build(&formula, terms)
	l.Map(out, formula, inputs...)
	return out
}
