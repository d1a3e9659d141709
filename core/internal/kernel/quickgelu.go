package kernel

import "github.com/pir/pir/internal/driver"

func (f *Finish) isGelu() bool { return f.late.Kind == driver.Gelu || f.late.Kind == driver.GeluTanh }

// finishLate is like that of the Set. The exact GELU would cost a fifth as much as a thin layer in int8,
// so this one is right to 0.002, which is less than rounding to 8 bits changes it.
func (q Int8) finishLate(f *Finish, out []float32, rows, columns, stride int) {
	if !f.isGelu() {
		q.Set.finishLate(f, out, rows, columns, stride)
		return
	}
	if columns == stride {
		rows, columns = 1, rows*columns
	}
	args := &quickGeluArgs{scale: f.scale, shift: f.shift}
	for r := range rows {
		args.dst = out[r*stride:][:columns]
		args.run(q.Set)
	}
}

type quickGeluArgs struct {
	dst          []float32
	scale, shift float32
}

func (args *quickGeluArgs) portable() {
	Portable.Activate(args.dst, args.dst, driver.Activation{Kind: driver.Gelu}, args.scale, args.shift)
}
