package sequence

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// ctcAlign reads the labels in a classifier's choice for each time step: it drops repeats, and then blanks.
// With input_length the sequences are padded rows; without, a LoD divides a column.
var ctcAlign = declare.Op{
	Signature: `ctc_align(Tensor input, Tensor? input_length, int blank = 0, bool merge_repeated = true, int padding_value = 0)
		-> output, output_length`,
	Legacy:    []declare.Legacy{{Type: "ctc_align"}},
	InferMeta: inferCTCAlign,
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, func(c *op.Call) error {
		if c.Has("input_length") {
			return alignPadded(c)
		}
		return alignDivided(c)
	})},
}

func inferCTCAlign(m *op.Meta) error {
	if !m.Has("input_length") {
		setDivided(m, "output", m.DType("input"), tensor.Shape{tensor.Unknown, 1})
		return wantColumn(m, "input")
	}
	if err := infermeta.WantRank(m, "input", 2); err != nil {
		return err
	}
	batch := m.Shape("input")[0]
	m.SetLike("output", "input")
	m.Set("output_length", m.DType("input"), tensor.Shape{batch, 1})
	if lengths := m.Shape("input_length"); !infermeta.Agree(lengths.Len(), batch) {
		return fmt.Errorf("input_length has the shape %v, want [%d, 1]", lengths, batch)
	}
	return nil
}

func labelsIn(c *op.Call, choices []int64) []int64 {
	labels, blank := slices.Clone(choices), int64(c.Int("blank"))
	if c.Bool("merge_repeated") {
		labels = slices.Compact(labels)
	}
	return slices.DeleteFunc(labels, func(label int64) bool { return label == blank })
}

func alignPadded(c *op.Call) error {
	steps, padding := c.Shape("input")[1], int64(c.Int("padding_value"))
	sequences, err := paddedSequences(c.Args, "input_length", steps)
	if err != nil {
		return err
	}
	choices, out, lengths := op.In[int64](c, "input"), op.Out[int64](c, "output"), op.Out[int64](c, "output_length")
	for i, s := range sequences {
		row := out[s.start:][:steps]
		count := copy(row, labelsIn(c, choices[s.start:][:s.count]))
		for step := count; step < steps; step++ {
			row[step] = padding
		}
		lengths[i] = int64(count)
	}
	return nil
}

// alignDivided gives [[-1]] if no sequence has a label, as Paddle does.
func alignDivided(c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "input")
	if err != nil {
		return err
	}
	choices, offsets := op.In[int64](c, "input"), []int{0}
	var labels []int64
	for _, s := range sequences {
		labels = append(labels, labelsIn(c, choices[s.start:][:s.count])...)
		offsets = append(offsets, len(labels))
	}
	if len(labels) == 0 {
		labels, offsets = []int64{-1}, []int{0, 1}
	}
	out, err := tensor.Must(tensor.New(labels, len(labels), 1)).As(c.DType("input")).WithLoD(offsets)
	if err == nil {
		c.Set("output", out)
	}
	return err
}
