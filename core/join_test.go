package core_test

import (
	"fmt"
	"testing"

	"github.com/pir/pir/core/tensor"
)

func TestConvolutionsReadThePartsOfAConcat(t *testing.T) {
	const program = `
		%%a = "data"() {name: "a", shape: [2, 60, 57, 9], dtype: float32}
		%%b = "data"() {name: "b", shape: [2, 60, 57, %d], dtype: float32}
		%%w = "data"() {name: "w", shape: [-1, -1, -1, -1], dtype: float32}
		%%parts = "builtin.combine"(%%a, %%b, %%a)
		%%joined = "concat"(%%parts) {axis: %d}
		%%y = "conv2d"(%%joined, %%w) {data_format: "NHWC", %s}
		"fetch"(%%y) {name: "y", col: 0}`
	for name, c := range map[string]struct {
		channels, axis    int
		filter            []int
		attributes, steps string
	}{
		"pointwise":            {3, 3, []int{5, 21, 1, 1}, "groups: 1", "conv"},
		"padded, with strides": {6, 3, []int{5, 24, 3, 3}, "strides: [2, 2], paddings: [1, 2]", "conv"},
		"sparse, in groups":    {6, 3, []int{4, 12, 2, 2}, "strides: [3, 5], dilations: [2, 9], paddings: [3, 3], groups: 2", "conv"},
		"not depthwise":        {6, 3, []int{24, 1, 3, 3}, "groups: 24", "copy copy copy depthwise"},
		"not along the width":  {9, 2, []int{5, 9, 1, 1}, "groups: 1", "copy copy copy conv"},
	} {
		t.Run(name, func(t *testing.T) {
			text := fmt.Sprintf(program, c.channels, c.axis, c.attributes)
			inputs := feeds{"a": waves(tensor.Float32, 2, 60, 57, 9), "b": waves(tensor.Float32, 2, 60, 57, c.channels), "w": waves(tensor.Float32, c.filter...)}
			expectInPlace(t, text, "%joined", inputs, c.steps)
		})
	}
}
