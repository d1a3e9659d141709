package core_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func TestStepsWriteStraightIntoPlace(t *testing.T) {
	const head = `
		%x = "data"() {name: "x", shape: [2, 4, 6, 3], dtype: float32}
		%small = "data"() {name: "small", shape: [2, 2, 2, 3], dtype: float32}
		%w = "data"() {name: "w", shape: [5, 3, 1, 1], dtype: float32}
	`
	const joined = `
		%both = "builtin.combine"(%x, %piece)
		%axis = "full"() {shape: [1], value: 3, dtype: int32}
		%y = "concat"(%both, %axis)`
	const upsampled = `%piece = "nearest_interp"(%small) {out_h: 4, out_w: 6, data_format: "NHWC", interp_method: "nearest", align_corners: false}`
	for name, c := range map[string]struct{ ops, steps string }{
		"a 1x1 convolution":  {`%piece = "conv2d"(%x, %w) {data_format: "NHWC"}` + joined, "copy gemm"},
		"an upsampling":      {upsampled + joined, "copy copy"},
		"not a bilinear one": {strings.ReplaceAll(upsampled, "nearest", "bilinear") + joined, "resize copy copy"},
		"a flip, reshaped and transposed": {`
			%flipped = "flip"(%x) {axis: [2]}
			%shape = "full_int_array"() {value: [8, 2, 9], dtype: int64}
			%reshaped = "reshape"(%flipped, %shape)
			%y = "transpose"(%reshaped) {perm: [2, 0, 1]}`, "copy"},
		"not if the dimensions have no common cut": {`
			%flipped = "flip"(%x) {axis: [2]}
			%shape = "full_int_array"() {value: [8, 9, 2], dtype: int64}
			%reshaped = "reshape"(%flipped, %shape)
			%y = "transpose"(%reshaped) {perm: [2, 0, 1]}`, "copy copy"},
		"not a convolution that is transposed": {`
			%piece = "conv2d"(%x, %w) {data_format: "NHWC"}
			%y = "transpose"(%piece) {perm: [0, 3, 1, 2]}`, "conv copy"},
	} {
		t.Run(name, func(t *testing.T) {
			text := head + c.ops + "\n" + `"fetch"(%y) {name: "y", col: 0}`
			inputs := feeds{"x": waves(tensor.Float32, 2, 4, 6, 3), "small": waves(tensor.Float32, 2, 2, 2, 3), "w": waves(tensor.Float32, 5, 3, 1, 1)}
			expectInPlace(t, text, map[bool]string{true: "%piece", false: "%flipped"}[strings.Contains(text, "%piece")], inputs, c.steps)
		})
	}
}

// expectInPlace checks the kinds of a program's steps, and that it gives what it does when a value is fetched, and so written out.
func expectInPlace(t *testing.T, text, between string, inputs feeds, steps string) {
	t.Helper()
	session := open(t, parse(t, text), core.Options{Unoptimized: true})
	timings, err := session.Profile(t.Context(), inputs)
	require.NoError(t, err)
	var kinds []string
	for _, timing := range timings {
		kinds = append(kinds, strings.Fields(timing.Step)[0])
	}
	require.Equal(t, steps, strings.Join(kinds, " "))
	apart := parse(t, text+"\n"+`"fetch"(`+between+`) {name: "between", col: 1}`)
	require.Equal(t, first(t, open(t, apart, core.Options{Unoptimized: true}), inputs), first(t, session, inputs))
}
