package core_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// TestBoundsThatOnlyTheRunKnows holds set_value and attention's ends to what they do with constant bounds.
func TestBoundsThatOnlyTheRunKnows(t *testing.T) {
	list := func(item int64) string { return fmt.Sprintf(`"full_int_array"() {value:[%d], dtype:int64}`, item) }
	program := func(start, end, text string) string {
		return strings.Join([]string{
			"%zero = " + list(0), "%one = " + list(1), "%two = " + list(2), "%start = " + start, "%end = " + end,
			`%x = "data"() {name:"x", shape:[1, 2, 4, 2], dtype:float32}`,
			`%row = "full"() {shape:[2], value:9, dtype:float32}`,
			`%rows = "slice"(%x, %zero, %two) {axes:[2]}`,
			text, `"fetch"(%y) {name:"y", col:0}`,
		}, "\n")
	}
	x := tensor.Must(tensor.New([]float32{1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1}, 1, 2, 4, 2))
	for name, text := range map[string]string{
		"repeated": `%y = "set_value_with_tensor"(%x, %row, %start, %end, %one) {axes:[2]}`,
		"two rows": `%y = "set_value_with_tensor"(%x, %rows, %start, %end, %one) {axes:[-2]}`,
		"an index": `%y = "set_value"(%x, %start, %end, %one) {axes:[2], decrease_axes:[2], shape:[1], values:[7.0]}`,
		"in one head": `%s = "builtin.combine"(%one, %start)
			%e = "builtin.combine"(%two, %end)
			%by = "builtin.combine"(%one, %one)
			%y = "set_value_with_tensor"(%x, %row, %s, %e, %by) {axes:[1, 2]}`,
		"keys to ends": `%y = "fused.attention"(%rows, %x, %x, <<NULL VALUE>>, %start, %end) {scale:0.1}`,
	} {
		t.Run(name, func(t *testing.T) {
			late := open(t, parse(t, program(`"data"() {name:"start", shape:[1], dtype:int64}`, `"data"() {name:"end", shape:[1], dtype:int64}`, text)), core.Options{})
			served := 0
			for start := int64(-5); start <= 5; start++ {
				for end := int64(-5); end <= 5; end++ {
					got, err := late.Run(t.Context(), feeds{"x": x, "start": tensor.Vector(start), "end": tensor.Vector(end)})
					want, refusal := runText(t, program(list(start), list(end), text), feeds{"x": x})
					require.Equal(t, refusal != nil, err != nil, "%d to %d: %v, %v", start, end, refusal, err)
					if err == nil {
						require.Equal(t, tensor.Values[float32](want[0]), tensor.Values[float32](got[0]), "%d to %d", start, end)
						served++
					}
				}
			}
			require.Greater(t, served, 10)
		})
	}
}

// runText returns the first error on the way from a program's text to its results.
func runText(t *testing.T, text string, inputs feeds) ([]*tensor.Tensor, error) {
	model, err := core.LoadFS(fstest.MapFS{"model.pir": {Data: []byte(text)}}, "model.pir")
	if err != nil {
		return nil, err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return nil, err
	}
	return session.Run(t.Context(), inputs)
}

func TestOnlyStateThatNothingElseHoldsIsUpdatedInPlace(t *testing.T) {
	const fill = `
		%next = "add"(%i, %one)
		%state2 = "set_value"(%state, %i, %next, %one) {axes:[0], shape:[1], values:[5.0]}`
	for name, c := range map[string]struct {
		v2, out string
		want    []float32
	}{
		"the state":          {`"assign"(%v)`, `"assign"(%all)`, []float32{5, 5, 5, 2}},
		"what it started as": {`"assign"(%v)`, `"add"(%all, %first)`, []float32{7, 7, 7, 4}},
		"what it was":        {`"assign"(%state)`, `"assign"(%last)`, []float32{5, 5, 2, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			body := fill + "\n%v2 = " + c.v2
			session := open(t, parse(t, loopOver(`"add"(%x, %x)`, body, c.out)), core.Options{Unoptimized: true})
			require.Equal(t, c.want, first(t, session, looped(4, 3)))
		})
	}
}

func TestStateThatIsUpdatedInPlaceIsThereOnce(t *testing.T) {
	const size = 64 << 10
	session := open(t, parse(t, loopOver(`"add"(%x, %x)`, `
		%next = "add"(%i, %one)
		%state2 = "set_value"(%state, %i, %next, %one) {axes:[0], shape:[1], values:[5.0]}
		%v2 = "assign"(%v)`, `"sum"(%all)`)), core.Options{MemoryBudget: 4 * size * 5 / 2})
	defer func() { require.NoError(t, session.Close()) }()
	require.Equal(t, []float32{2*size + 3*10}, first(t, session, looped(size, 10)), "beside the first state, there is room for one")
}

func TestStateThatTwoVariablesHoldIsNotUpdatedInPlace(t *testing.T) {
	session := open(t, parse(t, loopOver(`"add"(%x, %x)`, `
		%next = "add"(%i, %one)
		%state2 = "set_value"(%state, %i, %next, %one) {axes:[0], shape:[1], values:[5.0]}
		%change = "subtract"(%state2, %v)
		%most = "max"(%change)
		%three = "full"() {shape:[], value:3, dtype:float32}
		%changed = "greater_equal"(%most, %three)
		%none = "builtin.combine"()
		"assert"(%changed, %none)
		%v2 = "assign"(%state2)`, `"assign"(%all)`)), core.Options{Unoptimized: true})
	require.Equal(t, []float32{5, 5, 5, 2}, first(t, session, looped(4, 3)))
}
