package kernel

// Blocks describes three matrices whose rows lie in runs: out, a of Rows × Depth, and b of Depth × Columns.
type Blocks struct {
	Rows, Depth, Columns int
	// The strides are not negative.
	OutRow, ARow, BRow int
}

// SubtractProduct takes a·b from out. It reads them where they lie, which suits the blocks of a factorization.
func SubtractProduct[T Float | complex128](set Set, out, a, b []T, s *Blocks) {
	if s.Rows == 0 || s.Depth == 0 || s.Columns == 0 {
		return
	}
	const worthACall = 12
	if singles, ok := any(out).([]float32); ok && s.Rows*s.Depth*s.Columns > worthACall {
		var args subtractProductArgs // filled in place, since a copy would wait for the stores
		args.a, _ = any(a[:(s.Rows-1)*s.ARow+s.Depth]).([]float32)
		args.b, _ = any(b[:(s.Depth-1)*s.BRow+s.Columns]).([]float32)
		args.out, args.rows, args.depth, args.columns = singles[:(s.Rows-1)*s.OutRow+s.Columns], s.Rows, s.Depth, s.Columns
		args.outRow, args.aRow, args.bRow = s.OutRow, s.ARow, s.BRow
		args.run(set)
		return
	}
	subtractProduct(out, a, b, s)
}

func subtractProduct[T Float | complex128](out, a, b []T, s *Blocks) {
	for row := range s.Rows {
		sums := out[row*s.OutRow:][:s.Columns]
		for k, factor := range a[row*s.ARow:][:s.Depth] {
			for i, value := range b[k*s.BRow:][:len(sums)] {
				sums[i] -= factor * value
			}
		}
	}
}

type subtractProductArgs struct {
	out, a, b                                []float32
	rows, depth, columns, outRow, aRow, bRow int
}

func (args *subtractProductArgs) portable() {
	subtractProduct(args.out, args.a, args.b, &Blocks{args.rows, args.depth, args.columns, args.outRow, args.aRow, args.bRow})
}

// Rotate replaces x with cosine·x + sine·y, and y with cosine·y - sine·x.
func (s Set) Rotate(x, y []float32, cosine, sine float32) {
	args := &rotateArgs{x, y[:len(x)], cosine, sine}
	args.run(s)
}

type rotateArgs struct {
	x, y         []float32
	cosine, sine float32
}

func (args *rotateArgs) portable() {
	for i, x := range args.x {
		y := args.y[i]
		args.x[i], args.y[i] = args.cosine*x+args.sine*y, args.cosine*y-args.sine*x
	}
}
