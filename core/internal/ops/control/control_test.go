package control_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// prelude has the feed n, and a few constants.
const prelude = `
	%n = "data"() {name:"n",shape:[1],dtype:int64}
	%zero = "full"() {shape:[1],value:0,dtype:int64}
	%one = "full"() {shape:[1],value:1,dtype:int64}
	%some = "less_than"(%zero, %n)
`

// run gives n to a program, and returns its value %out.
func run(ctx context.Context, body string, n int64) ([]int, error) {
	text := prelude + body + `
		%fetched = "fetch"(%out) {name:"out",col:0}`
	model, err := core.LoadFS(fstest.MapFS{"m.pir": {Data: []byte(text)}}, "m.pir")
	if err != nil {
		return nil, err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return nil, err
	}
	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"n": tensor.Vector(n)})
	if err != nil {
		return nil, err
	}
	return outputs[0].Ints(), nil
}

// counted makes the array %array of the numbers below n, by writes to a value from outside the loop.
const counted = `
	%array = "create_array"() {dtype:int64}
	%end = "while"(cond=%some, inputs=%zero) {
	^%i
		%longer = "array_write_"(%array, %i, %i)
		%next = "add"(%i, %one)
		%again = "less_than"(%next, %n)
		"cf.yield"(%again, %next)
	}
`

func TestWritesReachLaterReaders(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want map[int64][]int
	}{
		"an earlier version": {`
			%a = "assign"(%n)
			%b = "add_"(%a, %one)
			%c = "add_"(%b, %n)
			%out = "add"(%a, %b)`, map[int64][]int{3: {14}}},
		"out of a branch": {`
			%out = "assign"(%one)
			"if"(%some) {
				%b = "add_"(%out, %n)
				"cf.yield"()
			} else {
				"cf.yield"()
			}`, map[int64][]int{0: {1}, 5: {6}}},
		"out of a branch in a loop": {`
			%out = "assign"(%zero)
			%end = "while"(cond=%some, inputs=%zero) {
			^%i
				%late = "less_than"(%one, %i)
				"if"(%late) {
					%sum = "add"(%out, %i)
					%b = "assign_out_"(%sum, %out)
					"cf.yield"()
				} else {
					"cf.yield"()
				}
				%next = "add"(%i, %one)
				%again = "less_than"(%next, %n)
				"cf.yield"(%again, %next)
			}`, map[int64][]int{0: {0}, 5: {9}}},
		"to an array": {counted + `%out, %sizes = "array_to_tensor"(%array)`, map[int64][]int{4: {0, 1, 2, 3}}},
		"by array_pop": {counted + `
			%shorter, %popped = "array_pop"(%array) {index:-2}
			%out, %sizes = "array_to_tensor"(%array)`, map[int64][]int{4: {0, 1, 3}}},
		"but not those of a copy": {counted + `
			%copy = "assign_array"(%array)
			%a = "array_write_"(%copy, %zero, %n)
			%b = "array_write_"(%array, %n, %n)
			%out, %sizes = "array_to_tensor"(%copy)`, map[int64][]int{3: {0, 1, 2, 0}}},
		"or of a slice": {counted + `
			%front = "slice_array"(%array, %zero, %one)
			%a = "array_write_"(%front, %n, %one)
			%out = "slice_array_dense"(%array, %one)`, map[int64][]int{3: {1}}},
	} {
		for n, want := range c.want {
			got, err := run(t.Context(), c.body, n)
			require.NoError(t, err, name)
			assert.Equal(t, want, got, "%s, with n = %d", name, n)
		}
	}
}

func TestRefusals(t *testing.T) {
	const empty = `%array = "create_array"() {dtype:int64}` + "\n"
	for want, body := range map[string]string{
		"index 2 is out of range for an array of 2": counted + `%out = "array_read"(%array, %n)`,
		"element 0 of the array was never written":  empty + `%a = "array_write_"(%array, %n, %n) %out = "array_read"(%a, %zero)`,
		"want 0 to 16777215":                        empty + `%i = "full"() {shape:[1],value:1e12,dtype:int64} %a = "array_write_"(%array, %n, %i) %out = "array_length"(%a)`,
		"the array is empty":                        empty + `%out, %sizes = "array_to_tensor"(%array)`,
		"starts is empty":                           counted + `%out = "slice_array_dense"(%array) {starts:[]}`,
		"want a tensor array":                       `%out = "array_length"(%n)`,
		"mask is 2, want 0 to 1":                    `%out = "select_input"(%n, %zero, %one)`,
		"does not hold":                             `%out = "less_than"(%n, %zero) "assert"(%out)`,
		"one path gives 1 values, and the other 0":  `%out = "if"(%some) { "cf.yield"(%n) } else { "cf.yield"() }`,
		"its body yields no condition":              `%out = "while"(cond=%some, inputs=%n) { ^%i {} "cf.yield"() }`,
	} {
		_, err := run(t.Context(), body, 2)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnEndlessLoopCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := run(ctx, `%out = "while"(cond=%some, inputs=%n) { ^%i {} "cf.yield"(%some, %i) }`, 1)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestLoopTypesWidenOnlyWhereTheyChange(t *testing.T) {
	p, err := ir.Parse(prelude+`
		%row = "full"() {shape:[1,3],value:0}
		%a, %b, %c = "while"(cond=%some, inputs=%row, %row, %row) {
		^%x, %y, %z
			%both = "builtin.combine"(%x, %z)
			%grown = "concat"(%both, %zero)
			"cf.yield"(%some, %grown, %x, %z)
		}`, ops.Registry())
	require.NoError(t, err)
	for i, rows := range []int{-1, -1, 1} {
		assert.Equal(t, ir.TensorOf(tensor.Float32, rows, 3), p.Body.Last().Result(i).Type)
	}
}

// Each loop needs a second pass, so without a limit this would take 2^60 of them.
func TestDeepLoopsAreInferredInLinearTime(t *testing.T) {
	const depth = 60
	var text strings.Builder
	text.WriteString(prelude + `%pair = "full"() {shape:[2],value:0,dtype:int64}` + "\n")
	for i := range depth {
		fmt.Fprintf(&text, "%%r%d = \"while\"(cond=%%some, inputs=%%n) { ^%%x%d\n", i, i)
	}
	text.WriteString(strings.Repeat(`"cf.yield"(%some, %pair) }`+"\n", depth))
	p, err := ir.Parse(text.String(), ops.Registry())
	require.NoError(t, err)
	assert.Equal(t, ir.TensorOf(tensor.Int64, -1), p.Body.Last().Result(0).Type)
}

func TestSavedChoicesShareTheDTypeOfTheComputedOne(t *testing.T) {
	out, err := optest.Convert(t, ".json", prelude+`
		%unset = "full"() {shape:[1],value:0,dtype:float32}
		%mask = "cast"(%some) {dtype:int32}
		%out = "select_input"(%mask, %unset, %n)`)
	require.NoError(t, err)
	for _, v := range append(slices.Clone(out.Op().Operands()[1:]), out) {
		assert.Equal(t, tensor.Int64, v.Type.DType)
	}
}

func TestAnArrayHoldsOneDType(t *testing.T) {
	const fraction = `%half = "full"() {shape:[1],value:0.5,dtype:float32}  %array = "create_array"() {dtype:float32}
	`
	_, err := run(t.Context(), fraction+`%a = "array_write_"(%array, %half, %zero)
		%b = "array_write_"(%a, %n, %one)
		%out = "array_read"(%b, %zero)`, 1)
	require.ErrorContains(t, err, "x is int64, but the array holds float32")

	_, err = run(t.Context(), fraction+`%none = "logical_not"(%some)
		"if"(%none) { %a = "array_write_"(%array, %n, %zero)  "cf.yield"() } else { %b = "array_write_"(%array, %half, %zero)  "cf.yield"() }
		%out = "array_read"(%array, %zero)`, 1)
	require.ErrorContains(t, err, "the array holds float32, but is read as int64")

	out, err := run(t.Context(), fraction+`%a = "array_write_"(%array, %n, %zero)  %out = "array_read"(%a, %zero)`, 1<<40+1)
	require.NoError(t, err)
	require.Equal(t, []int{1<<40 + 1}, out, "an empty array takes the dtype of its first element")
}
