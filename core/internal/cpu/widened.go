package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

var narrowFormats = map[tensor.DType]kernel.Format{
	tensor.Int8: kernel.FormatInt8, tensor.Float16: kernel.FormatFloat16, tensor.BFloat16: kernel.FormatBFloat16,
}

// fewestWidened is the fewest weights that are worth keeping narrow. As floats, smaller matrices stay in the cache.
const fewestWidened = 32 << 10

// narrowGEMM adds the stage of a GEMM whose weights stay in 8 or 16 bits, and reports whether it is one.
func (b *builder) narrowGEMM(s *driver.GEMM) bool {
	layout, whole := b.matrixLayout(s)
	if !whole {
		return false
	}
	weight := b.constants(s.B.Buffer).Stored()
	switch format, narrow := narrowFormats[weight.DType()]; {
	case b.takesInt8(s.Rounding, s.B.Buffer, s.K):
		b.int8GEMM(s, layout)
	case narrow && weight.Len() >= fewestWidened && finite(weight):
		b.widenedGEMM(s, layout, format)
	default:
		return false
	}
	return true
}

// finite reports whether the kernels can widen each element of a weight, which is in doubt only for float16.
func finite(weight driver.Weight) bool {
	type key struct{}
	const exponent = 0x7c00
	return weight.DType() != tensor.Float16 || weight.Form(key{}, nil, func() any {
		return !slices.ContainsFunc(elements[uint16](weight.Read().Bytes()), func(bits uint16) bool { return bits&exponent == exponent })
	}) == true
}

// widenedGEMM computes in float32. One row widens each weight in a register; more rows share a panel that is widened into the cache.
func (b *builder) widenedGEMM(s *driver.GEMM, layout narrowLayout, format kernel.Format) {
	pack := packNarrow[int16, int16]
	if format == kernel.FormatInt8 {
		pack = packNarrow[int8, int8]
	}
	set, packed, pitch, target := b.set, pack(b, s.B.Buffer, layout), s.K*format.Size(), newTarget(s.Out.Buffer, &s.Epilogue)
	cuts := b.cut(1, s.M, s.K/2, layout.matrixShape) // Taller bands share the cost of widening.
	if s.M == 1 {
		b.eachBlock(s, cuts, 0, func(frame *driver.Frame, _ []float32, left kernel.Product, column, offset int) {
			p := &kernel.NarrowProduct{B: packed[column*pitch:], Columns: left.Columns, ChannelScale: columnsOf(frame, s.ChannelScale, column)}
			target.aim(&p.Output, frame, offset, column)
			set.MultiplyWidened(left.A[:s.K], format, p)
		})
		return
	}
	b.eachBlock(s, cuts, s.K*layout.widest(), func(frame *driver.Frame, panel []float32, p kernel.Product, column, offset int) {
		for end := column + p.Columns; column < end; column, offset = column+p.Columns, offset+p.Columns {
			p.Columns = set.Panel(s.N - column)
			p.B = panel[:s.K*set.Padded(p.Columns)]
			set.Widen(p.B, packed[column*pitch:], format, s.K, channelScaleOf(buffer[float32](frame, s.ChannelScale), column, p.Columns))
			target.aim(&p.Output, frame, offset, column)
			set.Multiply(&p)
		}
	})
}
