package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The tests of package cpu check values. These run every variant against the end of a page.

func repeated(t *testing.T, value float32, n int) []float32 {
	t.Helper()
	return guarded(t, slices.Repeat([]float32{value}, n))
}

// outputOf adds 300 to each sum.
func outputOf(t *testing.T, rows, columns int) Output {
	t.Helper()
	return Output{Out: repeated(t, -1, rows*columns), Residual: repeated(t, 100, rows*columns), Bias: repeated(t, 200, columns), Finish: &Finish{}}
}

func TestEveryTileStaysInsideItsSlices(t *testing.T) {
	const depth = 19
	forEachSet(t, func(t *testing.T, set Set) {
		for columns := 1; columns <= set.PanelWidth()+set.Lanes(); columns += 1 + 2*(columns%2) {
			panel := repeated(t, -1, depth*set.Padded(columns))
			set.Pack(panel, Plane[float32]{Data: repeated(t, 1, depth*columns), Row: columns, Column: 1}, depth, repeated(t, 3, columns))
			for rows := 1; rows <= maxTileRows+1; rows++ {
				p := &Product{
					A: repeated(t, 2, rows*depth), Rows: rows, RowStride: depth, Depth: depth,
					B: panel, Columns: columns, Output: outputOf(t, rows, columns), OutStride: columns,
				}
				set.Multiply(p)
				require.Equal(t, slices.Repeat([]float32{300 + 6*depth}, rows*columns), p.Out)
			}
		}
	})
}

func TestOneRowGivesTheBitsOfTiles(t *testing.T) {
	waves := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(math.Sin(float64(i)))
		}
		return guarded(t, values)
	}
	forEachSet(t, func(t *testing.T, set Set) {
		for columns, depth := range map[int]int{128: set.blockLimit() + 5, 129: 9, 256 + set.Lanes(): 1, 256 + set.Lanes() + 1: 9} {
			p := &Product{A: waves(depth), Depth: depth, B: waves(depth * set.Padded(columns)), Columns: columns, OutStride: columns}
			var results [][]float32
			for p.Rows = 1; p.Rows <= 2; p.Rows++ {
				p.Output = outputOf(t, p.Rows, columns)
				p.Bias = waves(columns)
				set.Multiply(p)
				results = append(results, p.Out[:columns])
			}
			require.Equal(t, results[1], results[0])
		}
	})
}

func TestWinogradStaysInsideItsSlices(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, form := range Winograds {
			for _, channels := range []int{set.Lanes(), set.Lanes() + 3} {
				points, work := repeated(t, -1, form.Points()*channels), repeated(t, -1, WinogradWork)
				patch := WinogradPatch{repeated(t, 1, len(points)), channels, channels, form.Patch() * channels}
				require.EqualValues(t, len(points), set.WinogradInput(form, points, channels, patch, work))
				taps := form.Taps * form.Taps
				for i := range points {
					points[i] *= dot(slices.Repeat([]float32{1}, taps), form.FilterMatrix()[i/channels*taps:], 1)
				}
				for size := 1; size <= form.Side; size++ {
					tile := &WinogradTile{outputOf(t, size*size, channels), size, size, channels, channels, size * channels}
					set.WinogradOutput(form, tile, points, channels, work)
					require.InDeltaSlice(t, slices.Repeat([]float32{float32(300 + taps)}, len(tile.Out)), tile.Out, 1e-4)
				}
			}
		}
	})
}
