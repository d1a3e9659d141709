package kernel

import "math"

// WidestNormalized is the longest row for [Set.Normalize], whose sums would drift over longer ones.
const WidestNormalized = 4096

// Normalization is a layer norm or an RMS norm of adjacent rows.
type Normalization struct {
	// Out may be X. Scale and Bias have a value for each column, or are empty.
	Out, X, Scale, Bias []float32
	// Means and Variances receive a value for each row, or are empty. An RMS norm takes each mean for 0.
	Means, Variances []float32
	Rows, Width      int
	Epsilon          float32
	RMS              bool
}

// Normalize takes a row at a time, and writes it once. There must be a row, and a column.
func (s Set) Normalize(n *Normalization) {
	args := &normalizeArgs{
		variant: pick(n.RMS, 1, 0), dst: n.Out[:n.Rows*n.Width], x: n.X[:n.Rows*n.Width], scale: upTo(n.Scale, n.Width), bias: upTo(n.Bias, n.Width),
		means: upTo(n.Means, n.Rows), variances: upTo(n.Variances, n.Rows), rows: n.Rows, width: n.Width, count: float32(n.Width), epsilon: n.Epsilon,
	}
	args.run(s)
}

type normalizeArgs struct {
	// variant is 1 for an RMS norm.
	variant             int
	dst, x, scale, bias []float32
	means, variances    []float32
	rows, width         int
	// count is the width.
	count, epsilon float32
}

func (args *normalizeArgs) portable() {
	for r := range args.rows {
		row, mean, sum, squares := args.x[r*args.width:][:args.width], float32(0), 0.0, 0.0
		if args.variant == 0 {
			for _, x := range row {
				sum += float64(x)
			}
			mean = float32(sum) / args.count
		}
		for _, x := range row {
			squares += float64((x - mean) * (x - mean))
		}
		variance := float32(squares) / args.count
		if len(args.means) > 0 {
			args.means[r] = mean
		}
		if len(args.variances) > 0 {
			args.variances[r] = variance
		}
		factor := float32(1 / math.Sqrt(float64(variance+args.epsilon)))
		for i, x := range row {
			y := (x - mean) * factor
			if len(args.scale) > 0 {
				y *= args.scale[i]
			}
			args.dst[r*args.width+i] = y + valueOrZero(args.bias, i)
		}
	}
}
