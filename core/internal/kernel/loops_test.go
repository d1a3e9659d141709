package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

// lengths covers each tail of the widest vector, before and after an unrolled group.
var lengths = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 24, 32, 40, 63, 64, 65, 87, 133}

// A source makes the operands of a trial.
type source struct {
	t      *testing.T
	random *rand.Rand
	// wild mixes in zeros, infinities and NaN.
	wild bool
}

func (s source) floats(n int) []float32 {
	special := []float64{0, NegativeZero, 1, math.Inf(1), math.Inf(-1), math.NaN()}
	values := make([]float32, n)
	for i := range values {
		if values[i] = float32(s.random.NormFloat64()); s.wild && s.random.IntN(8) == 0 {
			values[i] = float32(special[s.random.IntN(len(special))])
		}
	}
	return guarded(s.t, values)
}

// likePortable runs a trial for each length on each set, and compares the result with that of the portable twins.
func likePortable(t *testing.T, tolerance float64, trial func(l *Loops[float32], s source, n int) []float32) {
	t.Helper()
	forEachSet(t, func(t *testing.T, set Set) {
		for _, n := range lengths {
			for _, wild := range []bool{false, true} {
				run := func(set Set) []float32 {
					return trial(LoopsOf[float32](set), source{t, rand.New(rand.NewPCG(uint64(n), 1)), wild}, n)
				}
				want := run(Portable)
				for i, got := range run(set) {
					if !closeTo(float64(got), float64(want[i]), tolerance*(1+math.Abs(float64(want[i])))) {
						t.Fatalf("length %d: element %d is %v; want %v", n, i, got, want[i])
					}
				}
			}
		}
	})
}

func closeTo(got, want, tolerance float64) bool {
	if math.IsNaN(want) {
		return math.IsNaN(got)
	}
	return got == want || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance
}

func TestElementwiseLoops(t *testing.T) {
	for opcode := driver.Neg; opcode <= driver.LastOpcode; opcode++ {
		tolerance := pick(opcode >= driver.Exp && opcode <= driver.Erf || opcode >= driver.Sin && opcode <= driver.Atan, 3e-7, 0)
		likePortable(t, tolerance, func(l *Loops[float32], s source, n int) []float32 {
			dst := s.floats(n)
			l.Operate(opcode, dst, s.floats(n), s.floats(n), s.floats(n))
			return dst
		})
	}
	likePortable(t, 0, func(l *Loops[float32], s source, n int) []float32 {
		dst := s.floats(n)
		l.Fill(dst[n/2:], 3)
		l.MulAdd(dst, dst, s.floats(n), s.floats(n))
		l.Affine(dst, dst, 0.3, -0.7)
		return dst
	})
}

func TestFunctionsAreAccurateEverywhere(t *testing.T) {
	x := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1)), math.MaxFloat32, 1, 88.72, 88.73, -103.9}
	for bits := uint64(1); bits <= math.MaxUint32; bits += 16411 {
		x = append(x, math.Float32frombits(uint32(bits)))
	}
	forEachSet(t, func(t *testing.T, set Set) {
		l, got := LoopsOf[float32](set), make([]float32, len(x))
		check := func(name string, exact func(float64) float64, ulps float64) {
			for i, v := range x {
				want := float32(exact(float64(v)))
				ulp := math.Abs(float64(want - math.Nextafter32(want, 0)))
				if !closeTo(float64(got[i]), float64(want), ulps*max(ulp, math.SmallestNonzeroFloat32)) {
					t.Fatalf("%s(%v) is %v; want %v", name, v, got[i], want)
				}
			}
		}
		l.Operate(driver.Exp, got, x, nil, nil)
		check("exp", math.Exp, 2)
		l.Operate(driver.Log, got, x, nil, nil)
		check("log", math.Log, 2)
		l.Operate(driver.Erf, got, x, nil, nil)
		check("erf", math.Erf, 6)
		l.Operate(driver.Sin, got, x, nil, nil)
		check("sin", math.Sin, 3)
		l.Operate(driver.Cos, got, x, nil, nil)
		check("cos", math.Cos, 3)
		l.Operate(driver.Atan, got, x, nil, nil)
		check("atan", math.Atan, 3)
		l.Operate(driver.Round, got, x, nil, nil)
		check("round", math.RoundToEven, 0)
		for _, exponent := range []float32{0, 0.3, -1.7, 5, -12, 3000} {
			l.Operate(driver.Pow, got, x, slices.Repeat([]float32{exponent}, len(x)), nil)
			check("pow", func(v float64) float64 { return math.Pow(v, float64(exponent)) }, 1)
		}
		l.Activate(driver.Activation{Kind: driver.Tanh}, got, x)
		check("tanh", math.Tanh, 2)
	})
}

// A whole power that came out a little short would lose 1 to a cast.
func TestWholePowersAreExact(t *testing.T) {
	for base := float32(-300); base <= 300; base++ {
		for exponent, want := float32(0), float32(1); exponent < 24 && max(want, -want) < 1<<24; exponent, want = exponent+1, want*base {
			got := []float32{base}
			pow(got, got, []float32{exponent})
			require.Equal(t, math.Float32bits(want), math.Float32bits(got[0]), "%v^%v", base, exponent)
		}
	}
}

func TestReducingLoops(t *testing.T) {
	for _, reduction := range []driver.Reduction{driver.Sum, driver.Prod, driver.Maximum, driver.Minimum, driver.SumAbs, driver.SumSquares} {
		likePortable(t, 2e-6, func(l *Loops[float32], s source, n int) []float32 {
			dst := s.floats(5 + n)
			l.Rows(reduction, dst[:5], s.floats(5*(n-1)), n-1, nil)
			rows := n % 19
			l.Columns(reduction, dst[5:], s.floats(max(0, rows*(n+2)-2)), rows, n+2, s.floats(ColumnScratch(rows, n)))
			return dst
		})
	}
}

func TestEqualRowsHaveEqualSums(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		for _, width := range []int{40, 2 * leafLength, 9*leafLength + 5} {
			row, sums := source{t: t, random: rand.New(rand.NewPCG(1, 2))}.floats(width), make([]float32, 2*streams+3)
			x := guarded(t, slices.Repeat(row, len(sums)))
			LoopsOf[float32](set).Rows(driver.Sum, sums, x, width, make([]float32, RowScratch(width)))
			require.InDelta(t, fold[float64](driver.Sum, row, 0, width, 1), sums[0], 1e-4)
			require.Equal(t, slices.Repeat(sums[:1], len(sums)), sums)
		}
	})
}

func TestSoftmax(t *testing.T) {
	for _, logarithm := range []bool{false, true} {
		likePortable(t, 3e-7, func(l *Loops[float32], s source, n int) []float32 {
			dst := s.floats(3 * n)
			l.Softmax(dst, s.floats(3*n), n, logarithm)
			return dst
		})
	}
}

func TestSoftmaxOfALongRowDoesNotDrift(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		l, row := LoopsOf[float32](set), make([]float32, 1<<20)
		row[0] = 1
		l.Softmax(row, row, len(row), false)
		require.InEpsilon(t, 1/(math.E+float64(len(row)-1)), row[1], 1e-6)
	})
}

func TestBox(t *testing.T) {
	for _, reduction := range []driver.Reduction{driver.Sum, driver.Maximum} {
		likePortable(t, 0, func(l *Loops[float32], s source, n int) []float32 {
			dst := s.floats(2 * n)
			l.Box(reduction, dst, s.floats(17*n), Boxes{Count: 2, Rows: 3, Pixels: 3, Channels: n, Stride: 6 * n, Step: 2 * n})
			return dst
		})
	}
}

func TestBoxesAtEveryPixel(t *testing.T) {
	forEachSet(t, func(t *testing.T, set Set) {
		boxes := Boxes{Count: 29, Rows: 2, Pixels: 3, Channels: 3, Stride: 100, Step: 3}
		x, got, want := repeated(t, 0, 100+31*3), repeated(t, 1, 29*3), repeated(t, 1, 29*3)
		for i := range x {
			x[i] = float32(i * i % 101)
		}
		box(driver.Sum, want, x, boxes)
		set.box(driver.Sum, got, x, boxes)
		require.Equal(t, want, got)
	})
}

func TestBlend(t *testing.T) {
	for taps := 1; taps <= 4; taps++ {
		likePortable(t, 1e-6, func(l *Loops[float32], s source, n int) []float32 {
			dst := s.floats(3 * n)
			l.Blend(dst, s.floats(5*n), n, taps, []int{4, 0, 1, 1, 3, 2, 4, 4, 0, 2, 1, 4}, s.floats(3*taps))
			return dst
		})
	}
}

func TestCorrelate(t *testing.T) {
	for rows := 1; rows <= MostPairedRows; rows++ {
		likePortable(t, 1e-6, func(l *Loops[float32], s source, n int) []float32 {
			dst, pairs := s.floats(rows*(n+1)-1), Pairs{Rows: rows, Pixels: 3, Channels: n, DstRow: n + 1, XRow: 5 * n, XPixel: 2 * n, YPixel: n}
			l.Correlate(dst, s.floats(rows*5*n), s.floats(3*n), pairs)
			return dst
		})
	}
}

func TestTranspose(t *testing.T) {
	for _, rows := range []int{1, 3, 8, 16, 21, 50} {
		for gap := range 2 {
			likePortable(t, 0, func(l *Loops[float32], s source, columns int) []float32 {
				dst := s.floats(columns*(rows+gap) - gap)
				l.Transpose(dst, s.floats(rows*(columns+gap)-gap), rows, columns, rows+gap, columns+gap)
				return dst
			})
		}
	}
}
