package kernel

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Dot is a way to sum products of 8-bit integers. All are exact, so they agree with each other.
type Dot uint8

// The dots.
const (
	// DotWords holds each level in 16 bits: VPMADDWD, and WebAssembly's i32x4.dot_i16x8_s.
	DotWords Dot = 1 + iota
	// DotPairs is VPMADDUBSW, whose sums have 16 bits. It takes only weights within [driver.LevelBound].
	DotPairs
	// DotBytes is VNNI's VPDPBUSD, and NEON's SDOT.
	DotBytes
)

func (d Dot) String() string { return [...]string{"none", "words", "pairs", "bytes"}[d] }

// Dots lists those that this processor has in a set, from the slowest to the fastest. NEON may have none.
func (s Set) Dots() []Dot {
	if s == Portable {
		return []Dot{DotWords, DotBytes}
	}
	return supportedDots(s)
}

// Int8 is the kernels that multiply in 8 bits.
//
// Their right side is packed in the panels of a [Product], of which each element is 4 bytes of a column's depth.
// A column is padded with zeros to its Pitch, so the panel that starts at column c lies at c·Pitch bytes.
type Int8 struct {
	Set
	Dot Dot
}

// Int8 returns the fastest kernels of a set that has dots, for weights that are within [driver.LevelBound] or not.
func (s Set) Int8(bounded bool) Int8 {
	dots := slices.DeleteFunc(s.Dots(), func(d Dot) bool { return d == DotPairs && !bounded })
	return Int8{s, dots[len(dots)-1]}
}

// LevelSize returns the bytes in which a level is held.
func (q Int8) LevelSize() int { return pick(q.Dot == DotWords, 2, 1) }

// Pitch returns the bytes in a row of the left side, and in a column of the right one.
func (q Int8) Pitch(depth int) int {
	unit := pick(q.hasMatrices(), 4*matrixSide, 8)
	return unit * ceilDiv(depth*q.LevelSize(), unit)
}

// tileRows returns the height of a full tile. The others are 2 and 1.
func (q Int8) tileRows(vectors int) int {
	switch registers := sets[q.Set].registers; {
	case q.Set == V128:
		return q.Set.tileRows(vectors)
	case q.Dot == DotPairs: // It holds two rows of the panel, two factors and two products.
		return min(4, (registers-4)/vectors-2)
	case (registers-3)/vectors < 6:
		return 3
	}
	return 6
}

// NarrowProduct is a block of a matrix product whose right side is packed in fewer than 32 bits an element.
type NarrowProduct struct {
	// B is the panels of the block's Columns. It may go on with those that are needed next.
	B       []byte
	Columns int
	// ChannelScale, if there is one, multiplies each column's sums.
	ChannelScale []float32
	Output
	OutStride int
}

// Multiply computes a block that is not empty. Totals has the sum of each column's levels, padded to whole vectors.
// Meanwhile it prefetches upcoming or, if that is empty, each next panel.
func (q Int8) Multiply(a *Levels, p *NarrowProduct, totals, upcoming []float32) {
	if q.hasMatrices() && a.rows >= matrixSide {
		q.multiplyMatrices(a, p, totals, upcoming)
		return
	}
	args := &levelTileArgs{a: a.data, pitch: a.pitch, scales: a.scales, zeros: a.zeros}
	args.outStride, args.addendStride, args.finish = p.OutStride, p.OutStride, p.Finish
	end := (a.rows-1)*p.OutStride + p.Columns
	channelScale, bias, residual := upTo(p.ChannelScale, p.Columns), upTo(p.Bias, p.Columns), upTo(p.Residual, end)
	for column := 0; column < p.Columns; column += args.columns {
		args.columns = q.Panel(p.Columns - column)
		args.width = q.Padded(args.columns)
		args.lastLanes = args.columns + q.Lanes() - args.width
		args.b, args.totals, args.out = p.B[column*a.pitch:], totals[column:][:args.width], p.Out[column:end]
		args.channelScale, args.bias, args.addend = from(channelScale, column), from(bias, column), from(residual, column)
		args.nextSweep = pick(column+args.columns < p.Columns, args.columns, a.rows*p.OutStride-column)
		if size := a.pitch * args.width; len(upcoming) == 0 {
			args.ahead = args.b[size:min(len(args.b), 2*size)]
		} else {
			args.ahead = bytesOf(upcoming[len(upcoming)*column/p.Columns : len(upcoming)*(column+args.columns)/p.Columns])
		}
		q.sweepRows(args, a.rows)
	}
	q.finishLate(p.Finish, p.Out, a.rows, p.Columns, p.OutStride)
}

// sweepRows covers the rows with tiles, of which the tallest share the prefetching.
func (q Int8) sweepRows(args *levelTileArgs, rows int) {
	// A tile prefetches once for each two cache lines of its panel.
	vectors, prefetches, wanted := args.width/q.Lanes(), args.pitch/8*ceilDiv(8*args.width, 2*cacheLine), len(args.ahead)
	if args.row = 0; wanted == 0 {
		args.ahead = args.b // An address that is not mapped would be slow.
	}
	for _, height := range [...]int{q.tileRows(vectors), 2, 1} {
		if args.variant, args.tiles = 100*int(q.Dot)+10*vectors+height, (rows-args.row)/height; args.tiles > 0 {
			args.aheadStep, wanted = min(cacheLine, ceilDiv(wanted, args.tiles*prefetches)), 0
			args.run(q.Set)
		}
	}
}

// levelTileArgs is a column of tiles, as tileArgs is.
type levelTileArgs struct {
	// variant is 100·dot + 10·vectors + rows.
	variant, tiles, row       int
	a, b                      []byte
	pitch                     int
	scales, zeros, totals     []float32
	width, columns, lastLanes int
	// Prefetching starts at ahead, and moves by aheadStep bytes each time.
	ahead                              []byte
	aheadStep                          int
	out, addend, bias, channelScale    []float32
	outStride, addendStride, nextSweep int
	finish                             *Finish
}

func (args *levelTileArgs) portable() {
	for end := args.row + args.tiles*(args.variant%10); args.row < end; args.row++ {
		r := args.row
		for c := range args.columns {
			sum := (float32(args.dot(args.a[r*args.pitch:][:args.pitch], args.b[4*c:])) - args.zeros[r]*args.totals[c]) * args.scales[r]
			sum = scaled(sum, args.channelScale, c) + valueOrZero(args.bias, c) + valueOrZero(args.addend, r*args.addendStride+c)
			args.out[r*args.outStride+c] = args.finish.apply(sum)
		}
	}
}

func (args *levelTileArgs) dot(row, column []byte) (sum int32) {
	words := Dot(args.variant/100) == DotWords
	for at := 0; len(row) >= 4; row, at = row[4:], at+4*args.width {
		x, w := binary.LittleEndian.Uint32(row), int32(binary.LittleEndian.Uint32(column[at:]))
		if words {
			sum += int32(int16(x))*(w<<16>>16) + int32(x)>>16*(w>>16)
		} else {
			sum += int32(x&0xff)*(w<<24>>24) + int32(x>>8&0xff)*(w<<16>>24) + int32(x>>16&0xff)*(w<<8>>24) + int32(x>>24)*(w>>24)
		}
	}
	return sum
}

func scaled(sum float32, channelScale []float32, column int) float32 {
	if len(channelScale) == 0 {
		return sum
	}
	return sum * channelScale[column]
}

func bytesOf(floats []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(floats))), 4*len(floats))
}
