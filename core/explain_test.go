package core_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// guardedReshape gives %y, and reshapes x only if it has four elements.
const guardedReshape = `
	%x = "data"() {name:"x",shape:[-1],dtype:float32}
	%i = "data"() {name:"i",shape:[-1],dtype:int64}
	%n = "numel"(%x)
	%four = "full"() {shape:[],value:4,dtype:int64}
	%fits = "equal"(%n, %four)
	%y = "if"(%fits) {} {
		%square = "reshape"(%x) {shape:[2,2]}
		%sums = "sum"(%square) {axis:[0]}
		"cf.yield"(%sums)
	} else {
		"cf.yield"(%x)
	}
`

func TestAFailureIsNotBlamedOnABranchThatDidNotRun(t *testing.T) {
	const (
		gather      = `%z = "gather"(%y, %i)`
		bySize      = `%f = "cast"(%i) {dtype:float32}  %z = "add"(%x, %f)  "fetch"(%y) {name:"y",col:1}`
		byData      = `%z = "reshape"(%y, %i)`
		inOtherElse = `%z = "if"(%fits) {} { "cf.yield"(%y) } else { %r = "reshape"(%x) {shape:[5]}  "cf.yield"(%r) }`
	)
	for name, c := range map[string]struct {
		rest, message string
		x             float32
		i             []int64
		category      error
	}{
		"an index out of range":    {gather, "pd_op.gather", 1, []int64{7}, nil},
		"a NaN":                    {gather, "not finite", float32(math.NaN()), []int64{0}, core.ErrNotFinite},
		"sizes that do not fit":    {bySize, "pd_op.add (op 7, giving z)", 1, []int64{0, 0}, core.ErrInput},
		"a size that data decides": {byData, "giving z", 1, []int64{7}, nil},
		"sizes in another branch":  {inOtherElse, "pd_op.if (op 6, giving z): pd_op.reshape (op 0, giving r)", 1, []int64{0}, core.ErrInput},
	} {
		t.Run(name, func(t *testing.T) {
			model := parse(t, guardedReshape+c.rest+`  "fetch"(%z) {name:"z",col:0}`)
			session := open(t, model, core.Options{CheckNumerics: math.IsNaN(float64(c.x))})
			_, err := session.Run(t.Context(), feeds{"x": tensor.Vector(c.x, 2, 3), "i": tensor.Vector(c.i...)})
			require.ErrorContains(t, err, c.message)
			require.NotContains(t, err.Error(), "square")
			if c.category == nil {
				require.NotErrorIs(t, err, core.ErrInput)
			} else {
				require.ErrorIs(t, err, c.category)
			}
		})
	}
}
