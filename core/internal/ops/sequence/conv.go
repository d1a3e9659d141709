package sequence

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// sequenceConv multiplies each row's context, its neighbours in its sequence, by a filter.
var sequenceConv = declare.Op{
	Signature: `sequence_conv(Tensor x, Tensor? padding_data, Tensor filter, int context_length, bool padding_trainable = false,
		int context_start = 0, int context_stride = 1) -> out`,
	Legacy: []declare.Legacy{{Type: "sequence_conv", Names: op.Names{
		"context_length": "contextLength", "padding_trainable": "paddingTrainable",
		"context_start": "contextStart", "context_stride": "contextStride",
	}}},
	InferMeta: inferSequenceConv,
	Kernels:   []op.Kernel{lowering.Kernel(wideFloats, lowerSequenceConv)},
}

// rowConv weighs each feature with its next values in the sequence. A batch without a LoD is [batch, time, features].
var rowConv = declare.Op{
	Signature: "row_conv(Tensor x, Tensor filter) -> out",
	Legacy:    []declare.Legacy{{Type: "row_conv"}},
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 2, 3); err != nil {
			return err
		}
		m.SetLike("out", "x")
		return infermeta.WantShape(m, "filter", tensor.Unknown, m.Shape("x")[len(m.Shape("x"))-1])
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, runRowConv)},
}

// margins returns how far a context reaches before the first row of a sequence, and after the last.
func margins(in *op.Args) (before, after int) {
	start := in.Int("context_start")
	return max(-start, 0), max(start+in.Int("context_length")-1, 0)
}

func inferSequenceConv(m *op.Meta) error {
	if err := cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantRank(m, "filter", 2), wantLike(m, "x", "filter", "padding_data")); err != nil {
		return err
	}
	x, length := m.Shape("x"), m.Int("context_length")
	if length < 1 || m.Int("context_stride") != 1 {
		return fmt.Errorf("context_length is %d and context_stride is %d, want at least 1, and 1", length, m.Int("context_stride"))
	}
	if before, after := margins(m.Args); m.Bool("padding_trainable") && !m.Shape("padding_data").Admits(tensor.Shape{before + after, x[1]}) {
		return fmt.Errorf("padding_data is %v, want the shape [%d, %d]", m.Type("padding_data"), before+after, x[1])
	}
	m.Set("out", m.DType("x"), tensor.Shape{x[0], m.Shape("filter")[1]})
	return infermeta.WantShape(m, "filter", infermeta.Product(length, x[1]), tensor.Unknown)
}

// lowerSequenceConv pads each sequence. A context is then adjacent values, so the contexts are overlapping rows of one matrix.
func lowerSequenceConv(l *lowering.Call) error {
	sequences, err := sequencesOf(l.Args, "x")
	x, filter, out := strided.Of(l.In("x")), strided.Of(l.In("filter")), strided.Of(l.Out("out"))
	before, after := margins(l.Args)
	width := x.Shape[1]
	padding := strided.Of(l.Constant(tensor.Scalar(0.0).As(x.DType))).Broadcast(tensor.Shape{before + after, width})
	if l.Bool("padding_trainable") {
		padding = strided.Of(l.In("padding_data"))
	}
	for _, s := range sequences {
		padded := strided.Of(l.Temp(x.DType, tensor.Shape{before + s.count + after, width}))
		strided.Copy(l, padded.Narrow(0, 0, before), padding.Narrow(0, 0, before))
		strided.Copy(l, padded.Narrow(0, before, s.count), x.Narrow(0, s.start, s.count))
		strided.Copy(l, padded.Narrow(0, before+s.count, after), padding.Narrow(0, before, after))
		contexts := padded.Narrow(0, before+l.Int("context_start"), s.count).Narrow(1, 0, filter.Shape[0])
		multiply(l, out.Narrow(0, s.start, s.count), contexts, filter, driver.None)
	}
	return err
}

func runRowConv(c *op.Call) error {
	shape := c.Shape("x")
	sequences, err := sequencesOf(c.Args, "x")
	if len(shape) == 3 {
		sequences, err = eachRow(shape[0]), nil
		for i := range sequences {
			sequences[i] = span{i * shape[1], shape[1]}
		}
	}
	x, filter, out := op.In[float64](c, "x"), op.In[float64](c, "filter"), op.Out[float64](c, "out")
	width := shape[len(shape)-1]
	for _, s := range sequences {
		values, sums := x[s.start*width:][:s.count*width], out[s.start*width:]
		c.For(s.count, len(filter), func(first, end int) {
			for row := first; row < end; row++ {
				ahead := values[row*width:]
				for i := range min(len(filter), len(ahead)) {
					sums[row*width+i%width] += ahead[i] * filter[i]
				}
			}
		})
	}
	return err
}
