package kernel

import "github.com/pir/pir/internal/driver"

// Finish is an epilogue's activation, scale and shift, in the form that kernels apply. The zero value does nothing.
type Finish struct {
	// These are applied in registers, and the generator knows their order. kind is Identity, Relu, Clip or
	// HardSwish, which here means x·min(max(alpha·x + beta, low), high) + shift. affine is 0 or 1.
	kind, affine                         int
	alpha, beta, low, high, scale, shift float32
	// late is any other activation. It takes too many registers, so it goes over the stored sums.
	late driver.Activation
}

// NewFinish prepares the part of an epilogue that follows the sum.
func NewFinish(e *driver.Epilogue) Finish {
	f, alpha, beta := Finish{scale: 1}, e.Activation.Alpha, e.Activation.Beta
	scale := 1.0
	if e.Affine {
		scale, f.affine, f.scale, f.shift = e.Scale, 1, float32(e.Scale), float32(e.Shift)
	}
	switch f.kind = int(e.Activation.Kind); e.Activation.Kind {
	case driver.Identity, driver.Relu:
	case driver.Clip:
		f.low, f.high = float32(alpha), float32(beta)
	case driver.HardSwish:
		f.alpha, f.beta, f.low, f.high = float32(alpha*scale), float32(beta*scale), min(f.scale, 0), max(f.scale, 0)
		f.affine = 0
	default:
		f.kind, f.affine, f.late = int(driver.Identity), 0, e.Activation
	}
	return f
}

// apply is the portable twin of what happens in registers.
func (f *Finish) apply(x float32) float32 {
	switch driver.ActivationKind(f.kind) {
	case driver.Relu:
		if !(x > 0) {
			x = 0
		}
	case driver.Clip:
		x = min(max(x, f.low), f.high)
	case driver.HardSwish:
		x = x*min(max(f.alpha*x+f.beta, f.low), f.high) + f.shift
	default:
	}
	if f.affine != 0 {
		x = x*f.scale + f.shift
	}
	return x
}

// finishLate completes rows that a kernel has stored.
func (s Set) finishLate(f *Finish, out []float32, rows, columns, stride int) {
	if f.late.Kind == driver.Identity {
		return
	}
	if columns == stride {
		rows, columns = 1, rows*columns
	}
	for r := range rows {
		row := out[r*stride:][:columns]
		s.Activate(row, row, f.late, f.scale, f.shift)
	}
}

// Output is where sums go: each gets its Bias and its Residual, if there are any, and then the Finish.
type Output struct {
	Out, Residual []float32
	// Bias has a value for each column or channel.
	Bias   []float32
	Finish *Finish
}
