package kernel

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Format is a type narrower than float32 in which finite weights stay packed, in the panels of a [Product].
type Format int

// The formats.
const (
	FormatInt8 Format = iota
	FormatFloat16
	FormatBFloat16
)

// Size returns the bytes in an element.
func (f Format) Size() int { return pick(f == FormatInt8, 1, 2) }

func (f Format) at(elements []byte, i int) float32 {
	switch f {
	case FormatInt8:
		return float32(int8(elements[i]))
	case FormatFloat16:
		return float16.Frombits(binary.LittleEndian.Uint16(elements[2*i:])).Float32()
	default:
		return math.Float32frombits(uint32(binary.LittleEndian.Uint16(elements[2*i:])) << 16)
	}
}

// Widen writes one or more rows of a panel of len(channelScale) columns as floats, times their per-channel scale.
func (s Set) Widen(panel []float32, narrow []byte, format Format, rows int, channelScale []float32) {
	width := s.Padded(len(channelScale))
	args := &widenArgs{variant: format, out: panel[:rows*width], x: narrow[:rows*width*format.Size()], channelScale: channelScale, rows: rows, width: width}
	args.run(s)
}

type widenArgs struct {
	variant           Format
	out, channelScale []float32
	x                 []byte
	rows, width       int
}

func (args *widenArgs) portable() {
	for i := range args.out {
		args.out[i] = 0
		if column := i % args.width; column < len(args.channelScale) {
			args.out[i] = args.variant.at(args.x, i) * args.channelScale[column]
		}
	}
}

// MultiplyWidened computes a block of one row, and widens each weight in a register. The row is not empty.
func (s Set) MultiplyWidened(row []float32, format Format, p *NarrowProduct) {
	args, pitch := &widenedRowArgs{a: row, finish: p.Finish}, len(row)*format.Size()
	channelScale, bias, residual := upTo(p.ChannelScale, p.Columns), upTo(p.Bias, p.Columns), upTo(p.Residual, p.Columns)
	for column := 0; column < p.Columns; column += len(args.out) {
		args.out = p.Out[column:][:s.Panel(p.Columns-column)]
		args.width = s.Padded(len(args.out))
		args.variant, args.lastLanes = 10*int(format)+args.width/s.Lanes(), len(args.out)+s.Lanes()-args.width
		args.b = p.B[column*pitch:][:args.width*pitch]
		args.channelScale, args.bias, args.addend = from(channelScale, column), from(bias, column), from(residual, column)
		args.run(s)
	}
	s.finishLate(p.Finish, p.Out, 1, p.Columns, p.Columns)
}

// widenedRowArgs is one panel.
type widenedRowArgs struct {
	// variant is 10·format + vectors.
	variant                            int
	a, out, addend, bias, channelScale []float32
	b                                  []byte
	width, lastLanes                   int
	// These are zero. The kernel ends as a tile does, which reads them.
	row, outStride, addendStride int //nolint:unused // only the assembly reads row
	finish                       *Finish
}

func (args *widenedRowArgs) portable() {
	for c := range args.out {
		var sum float32
		for k, x := range args.a {
			sum += x * Format(args.variant/10).at(args.b, k*args.width+c)
		}
		args.out[c] = args.finish.apply(scaled(sum, args.channelScale, c) + valueOrZero(args.bias, c) + valueOrZero(args.addend, c))
	}
}
