package sequence

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// sequencePad gives the sequences one length: padded_length, or that of the longest.
var sequencePad = declare.Op{
	Signature: "legacy.sequence_pad(Tensor x, Tensor pad_value, int padded_length = -1) -> out, length",
	Legacy:    []declare.Legacy{{Type: "sequence_pad"}},
	InferMeta: inferSequencePad,
	Kernels:   []op.Kernel{op.OnHost(tensor.AllDTypes, runSequencePad)},
}

// sequenceReshape cuts the values of each sequence into rows of another width.
var sequenceReshape = declare.Op{
	Signature: "legacy.sequence_reshape(Tensor x, int new_dim) -> out",
	Legacy:    []declare.Legacy{{Type: "sequence_reshape"}},
	InferMeta: inferSequenceReshape,
	Kernels:   []op.Kernel{lowering.View},
}

// sequenceEnumerate follows each id by the next ones in its sequence.
var sequenceEnumerate = declare.Op{
	Signature: "legacy.sequence_enumerate(Tensor x, int win_size, int pad_value = 0) -> out",
	Legacy:    []declare.Legacy{{Type: "sequence_enumerate"}},
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(wantColumn(m, "x"), infermeta.WantSizes("win_size", m.Int("win_size"))); err != nil {
			return err
		}
		m.Set("out", m.DType("x"), tensor.Shape{m.Shape("x")[0], m.Int("win_size")})
		return nil
	},
	Kernels: []op.Kernel{op.OnHost(infermeta.Indices, runSequenceEnumerate)},
}

func inferSequencePad(m *op.Meta) error {
	if err := cmp.Or(wantRows(m.Args, "x"), wantLike(m, "x", "pad_value")); err != nil {
		return err
	}
	row, padding := m.Shape("x")[1:], m.Shape("pad_value")
	if !infermeta.Agree(padding.Len(), 1) && !padding.Admits(row) {
		return fmt.Errorf("pad_value has the shape %v, want one value or a row %v", padding, row)
	}
	batch, steps := tensor.Unknown, max(m.Int("padded_length"), tensor.Unknown)
	if sequences, err := sequencesOf(m.Args, "x"); err == nil {
		longest := slices.MaxFunc(append(sequences, span{}), func(a, b span) int { return a.count - b.count }).count
		if steps >= 0 && steps < longest {
			return fmt.Errorf("padded_length is %d, want at least the %d of the longest sequence", steps, longest)
		}
		batch, steps = len(sequences), max(steps, longest)
	}
	setDivided(m, "out", m.DType("x"), append(tensor.Shape{batch, steps}, row...))
	setDivided(m, "length", tensor.Int64, tensor.Shape{batch})
	return nil
}

func runSequencePad(c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "x")
	if err != nil {
		return err
	}
	x, out, lengths := c.Tensor("x"), c.Result("out"), op.Out[int64](c, "length")
	strided.Move(out, strided.Over(out.Shape()), c.Tensor("pad_value"), strided.Over(c.Shape("pad_value")))
	for i, s := range sequences {
		strided.Move(out, strided.Over(out.Shape()).At(0, i).Narrow(0, 0, s.count), x, strided.Over(x.Shape()).Narrow(0, s.start, s.count))
		lengths[i] = int64(s.count)
	}
	return nil
}

func inferSequenceReshape(m *op.Meta) error {
	if err := infermeta.WantRank(m, "x", 2); err != nil {
		return err
	}
	x, width := m.Type("x"), m.Int("new_dim")
	if width < 1 || x.Shape.Len() > 0 && x.Shape.Len()%width != 0 {
		return fmt.Errorf("new_dim is %d, want a divisor of the size of x, which has the shape %v", width, x.Shape)
	}
	if !x.Shape.Known() {
		setDivided(m, "out", x.DType, tensor.Shape{tensor.Unknown, width})
		return nil
	}
	var levels [][]int
	if sequences, err := sequencesOf(m.Args, "x"); err == nil {
		for i, s := range sequences {
			if s.count*x.Shape[1]%width != 0 {
				return fmt.Errorf("new_dim is %d, want a divisor of the %d values of sequence %d", width, s.count*x.Shape[1], i)
			}
			sequences[i].count = s.count * x.Shape[1] / width
		}
		levels = append(levels, offsetsOf(sequences))
	}
	setDivided(m, "out", x.DType, tensor.Shape{x.Shape.Len() / width, width}, levels...)
	return nil
}

func runSequenceEnumerate(c *op.Call) error {
	sequences, err := sequencesOf(c.Args, "x")
	ids, out := op.In[int64](c, "x"), op.Out[int64](c, "out")
	width, padding := c.Int("win_size"), int64(c.Int("pad_value"))
	for _, s := range sequences {
		for row := s.start; row < s.start+s.count; row++ {
			window := out[row*width:][:width]
			for i := copy(window, ids[row:s.start+s.count]); i < width; i++ {
				window[i] = padding
			}
		}
	}
	return err
}
