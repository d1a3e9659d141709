package quant

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const weightAlgo = `str algo = "weight_only_int8", `

// weightQuantize gives each column of a matrix, or each group of its rows in a column, a scale, and packs the levels
// in the order in which the tensor cores of an NVIDIA architecture read them.
var weightQuantize = declare.Op{
	Signature: "weight_quantize(Tensor x, " + weightAlgo + "int arch = 80, int group_size = -1) -> out, scale",
	InferMeta: func(m *op.Meta) error {
		if err := infermeta.WantRank(m, "x", 2); err != nil {
			return err
		}
		p, err := packingOf(m.Args, m.Shape("x")[0], m.Shape("x")[1])
		dtype := m.DType("x")
		if p.plain {
			dtype = tensor.Float32
		}
		m.Set("out", tensor.Int8, tensor.Shape{divided(p.columns, 8/p.bits), p.rows})
		m.Set("scale", dtype, p.scaleShape())
		return err
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, packWeight)},
}

// weightDequantize is the inverse. Paddle's has no arch, and reads what 80 packs.
var weightDequantize = declare.Op{
	Signature:    "weight_dequantize(Tensor x, Tensor scale, " + weightAlgo + "int group_size = -1, int arch = 80) -> out",
	UnsavedAttrs: []string{"arch"},
	KernelKey:    "scale",
	InferMeta: func(m *op.Meta) error {
		if err := cmp.Or(infermeta.WantRank(m, "x", 2), infermeta.WantDType(m, "x", tensor.Only(tensor.Int8))); err != nil {
			return err
		}
		p, err := packingOfPacked(m.Args)
		m.Set("out", m.DType("scale"), tensor.Shape{p.rows, p.columns})
		return cmp.Or(err, infermeta.WantShape(m, "scale", p.scaleShape()...))
	},
	Kernels: []op.Kernel{op.OnHost(tensor.Floats, unpackWeight)},
}

// A packing is the order of the levels of a matrix.
type packing struct {
	rows, columns, bits int
	// group is the number of rows that share a scale, or -1 for all.
	group int
	// plain is the transposed matrix of signed bytes, and rowMajor the order of architecture 70.
	plain, rowMajor bool
}

// tileRows is the number of rows that lie together in a column.
const tileRows = 64

func bitsOf(in *op.Args) int {
	if in.Str("algo") == "weight_only_int4" {
		return 4
	}
	return 8
}

func packingOf(in *op.Args, rows, columns int) (packing, error) {
	algo := in.Str("algo")
	p := packing{rows, columns, bitsOf(in), in.Int("group_size"), algo == "llm.int8", in.Int("arch") == 70}
	switch {
	case !p.plain && algo != "weight_only_int8" && algo != "weight_only_int4":
		return p, fmt.Errorf("algo is %q, want weight_only_int8, weight_only_int4 or llm.int8", algo)
	case p.group != -1 && p.group != 64 && p.group != 128:
		return p, fmt.Errorf("group_size is %d, want -1, 64 or 128", p.group)
	case rows > 0 && rows%tileRows != 0 || columns > 0 && columns%16 != 0:
		return p, fmt.Errorf("the matrix is %d by %d, want multiples of %d and 16", rows, columns, tileRows)
	}
	return p, nil
}

func packingOfPacked(in *op.Args) (packing, error) {
	return packingOf(in, in.Shape("x")[1], infermeta.Product(in.Shape("x")[0], 8/bitsOf(in)))
}

// divided rounds up, and keeps a size unknown.
func divided(size, by int) int {
	if size < 0 {
		return tensor.Unknown
	}
	return (size + by - 1) / by
}

func (p packing) scaleShape() tensor.Shape {
	if p.group < 1 {
		return tensor.Shape{p.columns}
	}
	return tensor.Shape{divided(p.rows, p.group), p.columns}
}

// scaleOf returns the position of the scale of an element.
func (p packing) scaleOf(element int) int {
	if p.group < 1 {
		return element % p.columns
	}
	return element/p.columns/p.group*p.columns + element%p.columns
}

// element returns the position in the matrix of the i-th level.
func (p packing) element(i int) int {
	if p.plain {
		return i%p.rows*p.columns + i/p.rows
	}
	// A 32-bit word holds its even elements first.
	perWord := 32 / p.bits
	within := i % perWord
	i += within%(perWord/2)*2 + within/(perWord/2) - within
	if p.rowMajor {
		return i
	}
	// A few columns take turns, a tile at a time, and the rows are shuffled within the span of one instruction.
	turns, span := 16/p.bits, 128/p.bits
	column, row := i/(p.rows*turns)*turns+i/tileRows%turns, i%(p.rows*turns)/(tileRows*turns)*tileRows+i%tileRows
	at := row % span
	return (row-at+at%perWord/2*8+at%2+at/perWord*2)*p.columns + column
}

// bias is what is added to a level to make it unsigned.
func (p packing) bias() int {
	if p.plain {
		return 0
	}
	return 1 << (p.bits - 1)
}

func packWeight(c *op.Call) error {
	p, _ := packingOf(c.Args, c.Shape("x")[0], c.Shape("x")[1]) // infer-meta has checked it
	x, top := op.In[float32](c, "x"), float32(int(1)<<(p.bits-1)-1)
	peaks := memory.Make[float32](p.scaleShape().Len())
	for i, value := range x {
		peaks[p.scaleOf(i)] = max(peaks[p.scaleOf(i)], max(value, -value)/top)
	}
	rounded := tensor.Must(tensor.New(peaks, p.scaleShape()...)).As(c.ResultType("scale").DType)
	c.Set("scale", rounded)
	scales, out, perByte := tensor.Values[float32](rounded), c.Result("out").Bytes(), 8/p.bits
	c.For(len(out), 16, func(start, end int) {
		for i := start * perByte; i < end*perByte; i++ {
			element, level := p.element(i), int(top) // which Paddle gives for 0/0
			if ratio := x[element] / scales[p.scaleOf(element)]; ratio < top {
				level = int(math.Round(float64(max(ratio, -top))))
			}
			out[i/perByte] |= byte(level+p.bias()) << (i % perByte * p.bits)
		}
	})
	return nil
}

func unpackWeight(c *op.Call) error {
	p, _ := packingOfPacked(c.Args) // infer-meta has checked it
	packed, scales, out, perByte := c.Tensor("x").Bytes(), op.In[float32](c, "scale"), op.Out[float32](c, "out"), 8/p.bits
	c.For(len(out), 16, func(start, end int) {
		for i := start; i < end; i++ {
			level := packed[i/perByte] >> (i % perByte * p.bits) & (1<<p.bits - 1)
			element := p.element(i)
			out[element] = float32(int8(int(level)-p.bias())) * scales[p.scaleOf(element)]
		}
	})
	return nil
}
