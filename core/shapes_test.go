package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// overMatrix gives some ops an input %x and the length %n of its rows, and fetches their %y.
func overMatrix(tb testing.TB, ops string) *core.Model {
	model, err := core.NewModel()
	require.NoError(tb, err)
	model.Program, err = ir.Parse(`%x = "data"() {name: "x", shape: [-1, -1], dtype: float32}
		%shape = "shape64"(%x)
		%n = "slice"(%shape) {axes: [0], starts: [1], ends: [2]}
		%four = "full_int_array"() {value: [4]}
		`+ops+"\n"+`"fetch"(%y) {name: "y", col: 0}`, model.Registry)
	require.NoError(tb, err)
	return model
}

func TestShapes(t *testing.T) {
	for _, c := range []struct{ name, ops, dims, needs string }{
		{"reshape with -1", `%y = "reshape"(%x) {shape: [0, -1, 4]}`, "[N W // 4 4]", "W is a multiple of 4"},
		{"a slice from the end", `%y = "slice"(%x) {axes: [1], starts: [0], ends: [-2]}`, "[N max(W - 2, 0)]", ""},
		{"sizes in floats", `%f = "cast"(%n) {dtype: float32}  %q = "scale"(%f) {scale: 0.25}  %c = "ceil"(%q)
			%i = "cast"(%c) {dtype: int64}  %y = "empty"(%i)`, "[(W + 3) // 4]", ""},
		{"windows", `%two = "full_int_array"() {value: [2]}  %m = "slice"(%shape) {axes: [0], starts: [0], ends: [1]}
			%h = "floor_divide"(%m, %two)  %w = "floor_divide"(%n, %four)  %sizes = "builtin.combine"(%h, %two, %w, %four)
			%y = "reshape"(%x, %sizes)`, "[N // 2 2 W // 4 4]", "N is a multiple of 2, W is a multiple of 4"},
		{"an op that has only a decomposition", `%w = "full"() {shape: [6, 5], value: 1, dtype: float32}  %y = "fc"(%x, %w)`, "[N 5]", "W is 6"},
		{"a dead op", `%dead = "reshape"(%x) {shape: [5]}  %y = "relu"(%x)`, "[N W]", ""},
		{"data", `%y = "nonzero"(%x)`, "[n1 2]", ""},
		{"a branch on a size", `%long = "greater_than"(%n, %four)
			%y = "if"(%long) { %a = "reshape"(%x) {shape: [0, 2, -1]}  %b = "sum"(%a) {axis: [1]}  "cf.yield"(%b) } else { "cf.yield"(%x) }`,
			"[N (W // 2) * (W >= 5) + W - W * (W >= 5)]", "W is a multiple of 2; or at most 3"},
		{"a loop", `%go = "any"(%x)
			%y = "while"(%go, %x) { ^%state
				%list = "builtin.combine"(%state, %x)  %longer = "concat"(%list) {axis: 1}  %more = "all"(%longer)  "cf.yield"(%more, %longer) }`, "[N n2]", ""},
		{"an op in place", `%n2 = "add_"(%n, %four)  %y = "empty"(%n)`, "[W + 4]", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			shapes, err := overMatrix(t, c.ops).Shapes(map[string][]string{"x": {"N", "W"}})
			require.NoError(t, err)
			var needs []string
			for _, constraint := range shapes.Constraints {
				needs = append(needs, constraint.Words)
			}
			require.Equal(t, c.dims, fmt.Sprint(shapes.Outputs[0]))
			require.Equal(t, c.needs, strings.Join(needs, ", "))
			require.Empty(t, shapes.Unruled)
		})
	}
}

func TestShapesNameWhatTheyCannotKnow(t *testing.T) {
	model := overMatrix(t, `%y = "kron"(%x, %x)`)
	shapes, err := model.Shapes(nil)
	require.NoError(t, err)
	require.Equal(t, []string{"pd_op.kron"}, shapes.Unruled)
	_, err = model.Shapes(map[string][]string{"x": {"N", "or"}})
	require.ErrorIs(t, err, core.ErrInput)
}

func TestARunNamesTheNearestSizes(t *testing.T) {
	session, err := core.NewSession(overMatrix(t, `%y = "reshape"(%x) {shape: [0, -1, 4]}`), core.Options{})
	require.NoError(t, err)
	_, err = session.Run(t.Context(), map[string]*tensor.Tensor{"x": tensor.Must(tensor.Zeros(tensor.Float32, 2, 10))})
	require.ErrorContains(t, err, "It needs: x_1 is a multiple of 4. The nearest sizes that fit: x [2, 8] or x [2, 12]")
}

func BenchmarkShapes(b *testing.B) {
	for _, ops := range []int{3_000, 30_000} {
		var text strings.Builder
		text.WriteString(`%v0 = "relu"(%x)`)
		for i := range ops / 3 {
			fmt.Fprintf(&text, "\n%%a%d = \"reshape\"(%%v%[1]d) {shape: [0, -1, 4]}  %%b%[1]d = \"flatten\"(%%a%[1]d) {stop_axis: 2}  %%v%d = \"add\"(%%b%[1]d, %%x)", i, i+1)
		}
		model := overMatrix(b, text.String()+fmt.Sprintf("\n%%y = \"relu\"(%%v%d)", ops/3))
		b.Run(fmt.Sprint(ops), func(b *testing.B) {
			for b.Loop() {
				_, err := model.Shapes(nil)
				require.NoError(b, err)
			}
		})
	}
}
