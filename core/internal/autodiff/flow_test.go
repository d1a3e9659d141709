package autodiff_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
)

const flowInputs = `
	%x = "data"() {name:"x",shape:[2,3],dtype:float64}
	%w = "data"() {name:"w",shape:[3],dtype:float64}
	%zero = "full"() {shape:[1],value:0,dtype:int64}
	%one = "full"() {shape:[1],value:1,dtype:int64}
	%three = "full"() {shape:[1],value:3,dtype:int64}
	%yes = "less_than"(%zero, %three)
	%no = "logical_not"(%yes)
`

const fetchY = `%fetched = "fetch"(%y) {name:"y",col:0}`

var flows = map[string]string{
	"branches": flowInputs + `
		%a = "if"(%yes) { %p = "multiply"(%x, %w)  %q = "sin"(%p)  "cf.yield"(%q) } else { "cf.yield"(%x) }
		%y = "if"(%no) { %r = "exp"(%a)  "cf.yield"(%r) } else { %s = "multiply"(%a, %x)  "cf.yield"(%s) }` + fetchY,
	"select": flowInputs + `%a = "sin"(%x)  %b = "multiply"(%x, %w)  %y = "select_input"(%one, %a, %b)` + fetchY,
	"no turns": flowInputs + `
		(%y) = "while"(cond=%no, inputs=%x) { ^%h
			%p = "multiply"(%h, %w)  "cf.yield"(%no, %p) }` + fetchY,
	"growing state, and one that becomes active": flowInputs + `
		%start = "full"() {shape:[],value:0.5,dtype:float64}
		(%n, %grown, %y) = "while"(cond=%yes, inputs=%zero, %x, %start) { ^%i, %h, %s
			%p = "multiply"(%h, %s)  %t = "tanh"(%p)  %both = "builtin.combine"(%t, %x)  %longer = "concat"(%both, %zero)
			%weighted = "multiply"(%h, %w)  %mean = "mean_all"(%weighted)  %next = "cos"(%mean)
			%j = "add"(%i, %one)  %again = "less_than"(%j, %three)  "cf.yield"(%again, %j, %longer, %next) }` + fetchY,
	"a branch in a loop in a loop": flowInputs + `
		(%n, %y) = "while"(cond=%yes, inputs=%zero, %x) { ^%i, %h
			(%m, %inner) = "while"(cond=%yes, inputs=%zero, %h) { ^%k, %g
				%first = "equal"(%k, %zero)
				%e = "if"(%first) { %p = "multiply"(%g, %w)  "cf.yield"(%p) } else { %q = "sin"(%g)  "cf.yield"(%q) }
				%l = "add"(%k, %one)  %more = "less_equal"(%l, %i)  "cf.yield"(%more, %l, %e) }
			%sum = "add"(%inner, %x)
			%j = "add"(%i, %one)  %again = "less_than"(%j, %three)  "cf.yield"(%again, %j, %sum) }` + fetchY,
	"in place": flowInputs + `%a = "sin"(%x)  %b = "multiply"(%a, %a)  %c = "assign_out_"(%b, %a)  %d = "exp_"(%a)  %y = "multiply"(%a, %w)` + fetchY,
	"arrays": flowInputs + `
		%empty = "create_array"() {dtype:float64}  %begun = "array_write_"(%empty, %x, %zero)
		(%n, %all) = "while"(cond=%yes, inputs=%zero, %begun) { ^%i, %list
			%h = "array_read"(%list, %i)  %p = "multiply"(%h, %w)  %t = "tanh"(%p)
			%j = "array_length"(%list)  %longer = "array_write_"(%list, %t, %j)
			%again = "less_than"(%j, %three)  "cf.yield"(%again, %j, %longer) }
		%copy = "assign_array"(%all)  %changed = "array_write_"(%copy, %x, %one)
		(%stacked, %ones) = "array_to_tensor"(%all) {axis:1,use_stack:true}
		(%joined, %sizes) = "array_to_tensor"(%changed)
		%last = "full_int_array"() {value:[-1]}  %end = "slice_array_dense"(%all, %last)
		%f0 = "fetch"(%stacked) {name:"a",col:0}  %f1 = "fetch"(%joined) {name:"b",col:1}  %f2 = "fetch"(%end) {name:"c",col:2}`,
}

func TestRegionsMatchDifferences(t *testing.T) {
	for name, text := range flows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := parse(t, text)
			checkDifferences(t, m, 2)

			backward, err := m.Gradient(core.GradientOptions{})
			require.NoError(t, err)
			require.NoError(t, core.Save(backward, filepath.Join(t.TempDir(), "backward.json")))
		})
	}
}

func TestThirdGradients(t *testing.T) {
	checkDifferences(t, modelOf(t, call("softmax", call("tanh", call("conv2d", x(1, 2, 4, 4), x(2, 2, 2, 2), is{2, 1})))), 3)
	checkDifferences(t, parse(t, flows["growing state, and one that becomes active"]), 3)
}
