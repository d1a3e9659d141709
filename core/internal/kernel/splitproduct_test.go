package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

// forSplitSets runs a test with the portable twins, and with AMX if this processor has it.
func forSplitSets(t *testing.T, test func(t *testing.T, set Set)) {
	t.Helper()
	for _, set := range slices.DeleteFunc(Available(), func(set Set) bool { return set != Portable && set != AMX }) {
		t.Run(set.String(), func(t *testing.T) { test(t, set) })
	}
}

func normals(t *testing.T, random *rand.Rand, n int) []float32 {
	t.Helper()
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return guarded(t, values)
}

// panelsOf lays out a dense matrix as AMX packs it.
func panelsOf(t *testing.T, matrix []float32, columns int) []float32 {
	t.Helper()
	var panels []float32
	for column := 0; column < columns; column += AMX.Panel(columns - column) {
		width := AMX.Panel(columns - column)
		for row := range slices.Chunk(matrix, columns) {
			panels = append(append(panels, row[column:][:width]...), make([]float32, AMX.Padded(width)-width)...)
		}
	}
	return guarded(t, panels)
}

func splitOf(t *testing.T, set Set, shape SplitShape, matrix []float32) []float32 {
	t.Helper()
	split, panels := repeated(t, -1, shape.Size()), panelsOf(t, matrix, shape.Columns)
	for vector := range shape.Vectors() {
		set.Split(shape, split, panels, vector)
	}
	return split
}

func multiplySplit(t *testing.T, set Set, p *Product, matrix []float32, column int) {
	t.Helper()
	shape := SplitShape{len(p.taps()), p.Depth, column + p.Columns}
	p.B = splitOf(t, set, shape, matrix)
	set.MultiplySplit(p, shape, column, repeated(t, float32(math.NaN()), shape.Scratch(p.Rows)))
}

func TestSplitProductsAreAsExactAsFloats(t *testing.T) {
	forSplitSets(t, func(t *testing.T, set Set) {
		random := rand.New(rand.NewPCG(1, 2))
		for i, size := range [][4]int{
			{1, 1, 1, 1}, {16, 1, 32, 16}, {17, 1, 16, 17}, {32, 1, 17, 32}, {33, 1, 49, 33}, {49, 3, 21, 48}, {70, 1, 64, 79},
			{5, 1, 800, 49}, {18, 7, 120, 3}, {3, 2, 33, 145}, {35, 1, 200, 34},
		} {
			rows, runs, depth, columns, first := size[0], size[1], size[2], size[3], i%2*MatrixTile
			e := &driver.Epilogue{Activation: driver.Activation{Kind: driver.ActivationKind(i), Alpha: 0.25, Beta: 0.5}, Affine: true, Scale: 0.5, Shift: 1}
			finish, matrix := NewFinish(e), normals(t, random, runs*depth*(first+columns))
			p := &Product{Rows: rows, RowStride: depth + 1, Depth: depth, Columns: columns, OutStride: columns}
			for run := range runs {
				p.Taps = append(p.Taps, 5*run)
			}
			p.A = normals(t, random, p.rowStart(rows-1)+p.Taps[runs-1]+depth)
			p.Output = Output{repeated(t, -1, rows*columns), normals(t, random, rows*columns), normals(t, random, columns), &finish}
			multiplySplit(t, set, p, matrix, first)
			for at, got := range p.Out {
				row, column := at/columns, at%columns
				sum, squares := float64(p.Bias[column])+float64(p.Residual[at]), 1.0
				for k := range runs * depth {
					term := float64(p.A[p.rowStart(row)+p.Taps[k/depth]+k%depth]) * float64(matrix[k*(first+columns)+first+column])
					sum, squares = sum+term, squares+term*term
				}
				require.InDelta(t, Activation(e.Activation, sum)*e.Scale+e.Shift, got, 1e-6*math.Sqrt(squares), "%v at %d", size, at)
			}
		}
	})
}

var edgeFloats = []float32{
	0, 1, -3, 1 + 0x1p-23, -(2 - 0x1p-23), 0.1, 1e-9, -1e15, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
}

func TestSplitProductsKeepInfinitiesAndEveryBit(t *testing.T) {
	forSplitSets(t, func(t *testing.T, set Set) {
		n := len(edgeFloats)
		p := &Product{A: edgeFloats, Rows: n, RowStride: 1, Depth: 1, Columns: n, OutStride: n, Output: Output{Out: make([]float32, n*n), Finish: &noFinish}}
		multiplySplit(t, set, p, edgeFloats, 0)
		for at, got := range p.Out {
			x, y := edgeFloats[at/n], edgeFloats[at%n]
			switch want := float64(x * y); {
			case math.IsNaN(want):
				require.True(t, math.IsNaN(float64(got)), "%v·%v is %v", x, y, got)
			case math.IsInf(want, 0) || want == 0 || x == 1 || y == 1:
				require.Equal(t, x*y, got, "%v·%v", x, y)
			default:
				require.InEpsilon(t, want, got, 0x1p-21, "%v·%v", x, y)
			}
		}
	})
}

func TestJoinUndoesSplit(t *testing.T) {
	forSplitSets(t, func(t *testing.T, set Set) {
		shape := SplitShape{Runs: 9, Depth: 70, Columns: 139}
		matrix := normals(t, rand.New(rand.NewPCG(1, 2)), shape.Runs*shape.Depth*shape.Columns)
		copy(matrix, []float32{LeastSplit * (1 + 0x1p-23), -math.MaxFloat32, float32(math.Inf(-1))})
		want, split := panelsOf(t, matrix, shape.Columns), splitOf(t, set, shape, matrix)
		got := repeated(t, -1, len(want))
		for vector := range shape.Vectors() {
			shape.Join(split, got, vector)
		}
		require.True(t, slices.Equal(want, got))
	})
}
