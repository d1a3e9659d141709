// Package customops declares the custom ops that the conformance cases call. All work on float32.
package customops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// All returns the ops.
func All() []custom.Op {
	cubeGradGrad := pointwise("my_cube_grad_grad", "X Out@GRAD X@GRAD@GRAD", "X@GRAD@NEW Out@GRAD@GRAD",
		func(v []float32) float32 { return 6 * v[0] * v[1] * v[2] },
		func(v []float32) float32 { return 3 * v[0] * v[0] * v[2] })
	accumulateGrad := pointwise("my_accumulate_grad", "X Y Out@GRAD", "X@GRAD Y@GRAD", nil, func(v []float32) float32 { return v[2] / 2 })
	accumulateGrad.InPlace = map[string]string{"Out@GRAD": "X@GRAD"}
	times := pointwise("my_times", "X Y@OPTIONAL", "Out", timesOrTwice)
	times.Infer, times.Shard = like("X"), byElement
	return []custom.Op{
		pointwise("my_relu", "X", "Out", func(v []float32) float32 { return max(v[0], 0) }),
		pointwise("my_relu_grad", "X Out Out@GRAD", "X@GRAD", func(v []float32) float32 { return wherePositive(v[1:]) }),
		pointwise("my_relu_grad_grad", "Out X@GRAD@GRAD", "Out@GRAD@GRAD", wherePositive),
		pointwise("my_cube", "X", "Out", func(v []float32) float32 { return v[0] * v[0] * v[0] }),
		pointwise("my_cube_grad", "X Out@GRAD", "X@GRAD", func(v []float32) float32 { return 3 * v[0] * v[0] * v[1] }),
		cubeGradGrad,
		pointwise("my_affine", "X", "Out", func(v []float32) float32 { return 3*v[0] + 1 }),
		pointwise("my_affine_grad", "Out@GRAD", "X@GRAD", func(v []float32) float32 { return 3 * v[0] }),
		times,
		pointwise("my_times_grad", "X Y@OPTIONAL Out@GRAD", "X@GRAD", func(v []float32) float32 { return timesOrTwice(v[1:]) }),
		{
			Name: "my_accumulate", Inputs: []string{"X", "Y"}, Outputs: []string{"Out"}, InPlace: map[string]string{"X": "Out"},
			Kernel: accumulate, Shard: byElement,
		},
		accumulateGrad,
		{Name: "my_ramp_sum", Inputs: []string{"X@VECTOR"}, Outputs: []string{"Out"}, Infer: like("X@VECTOR"), Kernel: rampSum, Shard: byElement},
		{Name: "my_ramp_sum_grad", Inputs: []string{"X@VECTOR", "Out@GRAD"}, Outputs: []string{"X@VECTOR@GRAD"}, Kernel: rampSumGrad},
		{
			Name: "my_attrs", Inputs: []string{"X"}, Outputs: []string{"Out"}, Kernel: attrs,
			Attrs: []string{"int shift", "float gain", "str mode", "float[] weights", "int[] offsets", "bool twice", "int64 big", "str[] tags"},
		},
		{
			Name: "my_attrs_grad", Inputs: []string{"Out@GRAD"}, Outputs: []string{"X@GRAD"}, Attrs: []string{"float gain", "str mode", "float[] weights"},
			Kernel: func(c *custom.Call) error { weigh(c, "X@GRAD", "Out@GRAD"); return nil },
		},
		{Name: "my_row_max", Inputs: []string{"X"}, Outputs: []string{"Max", "Index"}, Infer: inferRowMax, Kernel: rowMax, Shard: byRow},
		{Name: "gap", Inputs: []string{"X"}, Outputs: []string{"Out"}, Infer: inferGap, Kernel: gap},
	}
}

var floats = tensor.Values[float32]

// pointwise declares an op with a formula for each output, of the elements of the inputs that are there.
// An output whose formula is nil is left as it starts.
func pointwise(name, inputs, outputs string, formulas ...func(v []float32) float32) custom.Op {
	o := custom.Op{Name: name, Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs)}
	o.Kernel = func(c *custom.Call) error {
		var columns [][]float32
		for _, input := range o.Inputs {
			if t := c.In(input); t != nil {
				columns = append(columns, floats(t))
			}
		}
		row := make([]float32, len(columns))
		for k, formula := range formulas {
			out := floats(c.Out(o.Outputs[k]))
			for i := 0; formula != nil && i < len(out); i++ {
				for j, column := range columns {
					row[j] = column[i]
				}
				out[i] = formula(row)
			}
		}
		return nil
	}
	return o
}

func like(input string) func(*custom.Meta) ([]custom.Type, error) {
	return func(m *custom.Meta) ([]custom.Type, error) { return []custom.Type{m.In(input)}, nil }
}

// byElement is the sharding rule of an op whose inputs, however many are there, all have the shape of Out.
func byElement(m *custom.Meta) (custom.Sharding, error) {
	s := custom.Sharding{Inputs: map[string][]string{}, Outputs: map[string][]string{}}
	for name, items := range m.Inputs {
		for _, item := range items {
			axes := "abcdefghi"[:len(item.Shape)]
			s.Inputs[name], s.Outputs["Out"] = append(s.Inputs[name], axes), []string{axes}
		}
	}
	return s, nil
}

func byRow(*custom.Meta) (custom.Sharding, error) {
	return custom.Sharding{Inputs: map[string][]string{"X": {"r."}}, Outputs: map[string][]string{"Max": {"r"}, "Index": {"r"}}}, nil
}

func wherePositive(v []float32) float32 {
	if v[0] > 0 {
		return v[1]
	}
	return 0
}

func timesOrTwice(v []float32) float32 {
	if len(v) == 1 {
		return 2 * v[0]
	}
	return v[0] * v[1]
}

func addScaled(sum *tensor.Tensor, factor float32, x *tensor.Tensor) {
	out := floats(sum)
	for i, value := range floats(x) {
		out[i] += factor * value
	}
}

func accumulate(c *custom.Call) error {
	addScaled(c.Out("Out"), 0.5, c.In("Y"))
	return nil
}

func rampSum(c *custom.Call) error {
	for k, x := range c.Inputs["X@VECTOR"] {
		addScaled(c.Out("Out"), float32(k+1), x)
	}
	return nil
}

func rampSumGrad(c *custom.Call) error {
	for k, gradient := range c.Outputs["X@VECTOR@GRAD"] {
		addScaled(gradient, float32(k+1), c.In("Out@GRAD"))
	}
	return nil
}

func weigh(c *custom.Call, output, input string) {
	gain, weights, out := c.Float("gain"), c.Floats("weights"), floats(c.Out(output))
	if c.Str("mode") == "negate" {
		gain = -gain
	}
	for i, x := range floats(c.In(input)) {
		out[i] = float32(gain*weights[i%len(weights)]) * x
	}
}

func attrs(c *custom.Call) error {
	weigh(c, "Out", "X")
	shift, offsets, out := c.Int("shift"), c.Ints("offsets"), floats(c.Out("Out"))
	if c.Bool("twice") {
		shift *= 2
	}
	shift += c.Int("big")%7 + len(c.Strs("tags"))
	for i := range out {
		out[i] += float32(offsets[i%len(offsets)] + shift)
	}
	return nil
}

func inferRowMax(m *custom.Meta) ([]custom.Type, error) {
	x := m.In("X")
	if len(x.Shape) != 2 {
		return nil, fmt.Errorf("the input X is %v, want a matrix", x.Shape)
	}
	return []custom.Type{{DType: x.DType, Shape: x.Shape[:1]}, {DType: tensor.Int64, Shape: x.Shape[:1]}}, nil
}

func rowMax(c *custom.Call) error {
	x, largest, index := c.In("X"), floats(c.Out("Max")), tensor.Values[int64](c.Out("Index"))
	for i, row := range slices.Collect(slices.Chunk(floats(x), x.Shape()[1])) {
		largest[i] = slices.Max(row)
		index[i] = int64(slices.Index(row, largest[i]))
	}
	return nil
}

func inferGap(m *custom.Meta) ([]custom.Type, error) {
	x := m.In("X")
	return []custom.Type{{DType: x.DType, Shape: tensor.Shape{x.Shape[0], x.Shape[1], 1, 1}}}, nil
}

// gap is the mean of each channel of an image.
func gap(c *custom.Call) error {
	x, out := c.In("X"), floats(c.Out("Out"))
	area := x.Shape()[2:].Len()
	for i, value := range floats(x) {
		out[i/area] += value / float32(area)
	}
	return nil
}
