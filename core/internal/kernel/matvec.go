package kernel

// MultiplyInPlace sets out to x·m + addend, for a matrix of len(x) rows that is read where it lies. That suits one
// which is used only once. The addend may be nil, or out.
func (s Set) MultiplyInPlace(out, x []float32, m Plane[float32], addend []float32) {
	addend = upTo(addend, len(out))
	switch {
	case len(out) == 0:
	case len(x) > 0 && m.Column == 1 && m.Row >= 0:
		args := &weighArgs{out: out, x: x, addend: addend, m: m.Data[m.Offset:][:(len(x)-1)*m.Row+len(out)], stride: m.Row}
		args.run(s)
	case len(x) > 0 && m.Row == 1 && m.Column >= 0:
		last := (len(out) - 1) * m.Column
		args := &dotsArgs{out: out, x: x, addend: addend, m: m.Data[m.Offset:][:last+len(x)], stride: m.Column, last: last}
		args.run(s)
	default:
		multiplyStrided(out, x, m, addend)
	}
}

func multiplyStrided(out, x []float32, m Plane[float32], addend []float32) {
	for column := range out {
		sum := float32(0)
		for row, factor := range x {
			sum += factor * m.Data[m.Offset+row*m.Row+column*m.Column]
		}
		out[column] = sum + valueOrZero(addend, column)
	}
}

// weighArgs is for a matrix whose rows lie a stride apart.
type weighArgs struct {
	out, x, m, addend []float32
	stride            int
}

func (args *weighArgs) portable() {
	multiplyStrided(args.out, args.x, Plane[float32]{Data: args.m, Row: args.stride, Column: 1}, args.addend)
}

// dotsArgs is for a matrix whose columns lie a stride apart, up to the one at last.
type dotsArgs struct {
	out, x, m, addend []float32
	stride, last      int
}

func (args *dotsArgs) portable() {
	multiplyStrided(args.out, args.x, Plane[float32]{Data: args.m, Row: 1, Column: args.stride}, args.addend)
}
