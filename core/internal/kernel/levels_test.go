package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// forEachDot runs a test for every way to multiply levels that this processor has.
func forEachDot(t *testing.T, test func(t *testing.T, q Int8)) {
	t.Helper()
	for _, set := range Available() {
		for _, dot := range set.Dots() {
			t.Run(fmt.Sprintf("%v-%v", set, dot), func(t *testing.T) { test(t, Int8{set, dot}) })
		}
	}
}

func packLevels(t *testing.T, q Int8, depth, columns int, weight func(k, column int) int) ([]byte, []float32) {
	t.Helper()
	packed, totals := make([]float32, q.Pitch(depth)/4*q.Padded(columns)), make([]float32, q.Padded(columns))
	for first := 0; first < columns; first += q.Panel(columns - first) {
		width := q.Padded(q.Panel(columns - first))
		for c := range q.Panel(columns - first) {
			for k := range depth {
				at, level := k*q.LevelSize(), binary.LittleEndian.AppendUint16(nil, uint16(weight(k, first+c)))
				copy(bytesOf(packed)[first*q.Pitch(depth)+(at/4*width+c)*4+at%4:], level[:q.LevelSize()])
				totals[first+c] += float32(weight(k, first+c))
			}
		}
	}
	return bytesOf(guarded(t, packed)), guarded(t, totals)
}

// multiplyLevels gives 2·a·weights + 300, with every slice against the end of a page.
func multiplyLevels(t *testing.T, q Int8, a *Product, limit float32, columns int, weight func(k, column int) int) []float32 {
	t.Helper()
	depth := len(a.taps()) * a.Depth
	packed, totals := packLevels(t, q, depth, columns, weight)
	levels := q.Quantize(repeated(t, float32(math.NaN()), q.LevelsSize(a.Rows, depth)), a, limit)
	p := &NarrowProduct{
		B: packed, Columns: columns, ChannelScale: repeated(t, 2, columns), Output: outputOf(t, a.Rows, columns), OutStride: columns,
	}
	q.Multiply(&levels, p, totals, a.A)
	return p.Out
}

func TestEveryLevelTileIsExact(t *testing.T) {
	const depth, rows = 45, 9
	forEachDot(t, func(t *testing.T, q Int8) {
		random := rand.New(rand.NewPCG(1, 2))
		a := make([]float32, rows*depth)
		for i := range a {
			a[i] = float32(random.IntN(301) - 150)
		}
		weight := func(k, column int) int { return (k*7+column*13)%65 - 32 }
		for columns := 1; columns <= 2*q.PanelWidth(); columns += 1 + 2*(columns%2) {
			for _, height := range []int{rows, rows - 1, rows - 2} {
				p := &Product{A: guarded(t, a[:height*depth]), Rows: height, RowStride: depth, Depth: depth}
				want := slices.Repeat([]float32{300}, height*columns)
				for i := range want {
					for k, x := range a[i/columns*depth:][:depth] {
						want[i] += 2 * min(max(x, -topLevel), topLevel) * float32(weight(k, i%columns))
					}
				}
				require.Equal(t, want, multiplyLevels(t, q, p, topLevel, columns, weight), "%d columns", columns)
			}
		}
	})
}

func TestARowOfLevelsHasTheSameBitsAmongMany(t *testing.T) {
	forEachDot(t, func(t *testing.T, q Int8) {
		random := rand.New(rand.NewPCG(5, 6))
		for i, size := range [][3]int{{16, 130, 7}, {33, 200, 64}, {49, 128, 79}, {70, 300, 145}, {17, 190, 150}} {
			rows, depth, columns := size[0], size[1], size[2]
			kind := []driver.ActivationKind{driver.Gelu, driver.Relu, driver.Swish}[i%3]
			finish := NewFinish(&driver.Epilogue{Activation: driver.Activation{Kind: kind}, Affine: true, Scale: 0.5, Shift: 1})
			a, residual := normals(t, random, rows*depth), normals(t, random, rows*columns)
			packed, totals := packLevels(t, q, depth, columns, func(_, _ int) int { return random.IntN(65) - 32 })
			p := &NarrowProduct{B: packed, Columns: columns, OutStride: columns}
			p.ChannelScale, p.Bias, p.Finish = normals(t, random, columns), normals(t, random, columns), &finish
			multiply := func(first, count int) []float32 {
				left := &Product{A: a[first*depth:], Rows: count, RowStride: depth, Depth: depth}
				levels := q.Quantize(repeated(t, 0, q.LevelsSize(count, depth)), left, 0)
				p.Out, p.Residual = repeated(t, -1, count*columns), residual[first*columns:]
				q.Multiply(&levels, p, totals, nil)
				return p.Out
			}
			all := multiply(0, rows)
			for row := 0; row < rows; row += 8 {
				count := min(8, rows-row)
				require.Equal(t, multiply(row, count), all[row*columns:][:count*columns], "%v: row %d", size, row)
			}
		}
	})
}

func TestTheLargestLevelsDoNotSaturate(t *testing.T) {
	const depth = 1 << 16
	forEachDot(t, func(t *testing.T, q Int8) {
		extremes := pick(q.Dot == DotPairs, []int{32, -32}, []int{127, -128})
		for _, x := range []float32{1, -1} {
			p := &Product{A: repeated(t, x, depth), Rows: 1, Depth: depth}
			for column, sum := range multiplyLevels(t, q, p, 0, 2, func(_, column int) int { return extremes[column] }) {
				require.InEpsilon(t, 2*x*depth*float32(extremes[column]), sum, 1e-3)
			}
		}
	})
}

func TestEachRowHasItsOwnScale(t *testing.T) {
	const rows, run, stride = 37, 43, 100
	taps, nan := []int{0, 50}, float32(math.NaN())
	spoiled := map[int]float32{3: nan, 8: -nan, 20: float32(math.Inf(1)), 36: float32(math.Inf(-1))}
	forEachDot(t, func(t *testing.T, q Int8) {
		random := rand.New(rand.NewPCG(3, 4))
		a, offsets := make([]float32, rows*stride), make([]int, rows)
		for i := range a {
			// Rows differ in size and in where zero lies. The first is all zeros.
			row := i / stride
			a[i], offsets[row] = (random.Float32()-float32(row%3)/2)*float32(row*row*row), row*stride
		}
		for row, value := range spoiled {
			a[row*stride+taps[1]+row] = value
		}
		p := &Product{A: guarded(t, a[:(rows-1)*stride+taps[1]+run]), Rows: rows, RowOffsets: offsets, Taps: taps, Depth: run}
		identity := func(k, column int) int { return pick(k == column, 1, 0) }
		for i, got := range multiplyLevels(t, q, p, 0, 2*run, identity) {
			row, k := i/(2*run), i%(2*run)
			if _, is := spoiled[row]; is {
				require.False(t, math.Abs(float64(got)) <= math.MaxFloat32, "row %d is finite", row)
			} else {
				require.InDelta(t, a[row*stride+taps[k/run]+k%run], (got-300)/2, 1e-4+0.501*float64(row*row*row)/levelSpan, "row %d", row)
			}
		}
	})
}

func TestNarrowWeightsAreWidenedExactly(t *testing.T) {
	const depth = 22
	forEachSet(t, func(t *testing.T, set Set) {
		for format, dtype := range map[Format]tensor.DType{FormatInt8: tensor.Int8, FormatFloat16: tensor.Float16, FormatBFloat16: tensor.BFloat16} {
			for columns := 1; columns <= set.PanelWidth()+set.Lanes(); columns += 1 + 2*(columns%2) {
				width := set.Padded(columns)
				weights, doubled, sums := make([]float32, depth*width), make([]float32, depth*width), slices.Repeat([]float32{300}, columns)
				for i := range weights {
					if i%width < columns {
						weights[i] = float32(i*37%256 - 128)
						doubled[i], sums[i%width] = 2*weights[i], sums[i%width]+6*weights[i]
					}
				}
				narrow := make([]float32, len(weights)*format.Size()/4)
				copy(bytesOf(narrow), tensor.Vector(weights...).As(dtype).Bytes())
				p := &NarrowProduct{B: bytesOf(guarded(t, narrow)), Columns: columns, ChannelScale: repeated(t, 2, columns), Output: outputOf(t, 1, columns)}
				set.MultiplyWidened(repeated(t, 3, depth), format, p)
				require.Equal(t, sums, p.Out, "%v", dtype)
				panel := repeated(t, -1, len(weights))
				set.Widen(panel, p.B, format, depth, p.ChannelScale)
				require.Equal(t, doubled, panel, "%v", dtype)
			}
		}
		subnormals := tensor.Vector(slices.Repeat([]float32{0x1p-24, -0x3p-20, 65504, 0}, set.Lanes()/4)...)
		panel := make([]float32, set.Lanes())
		set.Widen(panel, subnormals.As(tensor.Float16).Bytes(), FormatFloat16, 1, repeated(t, 1, set.Lanes()))
		require.Equal(t, tensor.Values[float32](subnormals), panel)
	})
}

func TestQuickGeluIsNear(t *testing.T) {
	xs := []float32{-1e30, -1e4, 1e4, 1e30}
	for x := float32(-8); x < 8; x += 0.03 {
		xs = append(xs, x)
	}
	forEachSet(t, func(t *testing.T, set Set) {
		for _, kind := range []driver.ActivationKind{driver.Gelu, driver.GeluTanh} {
			f, out := NewFinish(&driver.Epilogue{Activation: driver.Activation{Kind: kind}}), guarded(t, xs)
			Int8{Set: set}.finishLate(&f, out, 1, len(out), len(out))
			for i, x := range xs {
				require.InDelta(t, Activation(f.late, float64(x)), out[i], 0.002, "at %v", x)
			}
		}
	})
}
