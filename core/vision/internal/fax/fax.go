// Package fax decodes the CCITT codings of bilevel images. Unlike golang.org/x/image/ccitt it reads Group 3's
// two-dimensional coding and fill bits, and goes on after a row that the telephone line has garbled.
package fax

import (
	"errors"
	"io"
)

// Coding says how rows are coded.
type Coding int

// The codings.
const (
	// Huffman has only run lengths, and starts each row on a byte.
	Huffman Coding = iota
	// Group3 has an end-of-line code before each row. In Group3Mixed a bit follows that, and says whether the row is coded against the one above.
	Group3
	Group3Mixed
	// Group4 codes every row against the one above.
	Group4
)

// ErrDamaged is the error of data that is no valid code.
var ErrDamaged = errors.New("its fax data has invalid codes")

// Decode fills rows, which are zeros and each start on a byte, with a 1 for each black pixel.
func Decode(rows, data []byte, width int, coding Coding) error {
	d := decoder{codeTables: tables(), data: data, width: width}
	stride, garbled := (width+7)/8, 0
	for at := 0; at < len(rows); at += stride {
		if !d.row(coding) {
			if d.atEnd() {
				return io.ErrUnexpectedEOF
			}
			// A fax machine prints the row above again. Only Group 3 marks where the next one starts.
			if garbled++; coding == Huffman || coding == Group4 || garbled > 1+len(rows)/stride/4 {
				return ErrDamaged
			}
			d.changes = append(d.changes[:0], d.above...)
		}
		d.paint(rows[at:][:stride])
		d.above, d.changes = d.changes, d.above
	}
	return nil
}

type decoder struct {
	codeTables
	data []byte
	// bit counts the bits that have been taken.
	bit, width int
	// changes holds the columns at which the row changes colour, first to black. above holds those of the last row.
	changes, above []int
}

func (d *decoder) atEnd() bool { return d.bit+longestCode > 8*len(d.data) }

// peek returns the next n bits, at most 16, with zeros after the end.
func (d *decoder) peek(n int) int {
	window := 0
	for i := d.bit / 8; i < d.bit/8+3; i++ {
		if window <<= 8; i < len(d.data) {
			window |= int(d.data[i])
		}
	}
	return window >> (24 - d.bit%8 - n) & (1<<n - 1)
}

func (d *decoder) code(table *codeTable) (index int, ok bool) {
	entry := table[d.peek(longestCode)]
	d.bit += int(entry.length)
	return int(entry.index), entry.length > 0
}

func (d *decoder) row(coding Coding) bool {
	d.changes = d.changes[:0]
	switch coding {
	case Huffman:
		d.bit = (d.bit + 7) &^ 7
		return d.runLengths()
	case Group4:
		return d.againstAbove()
	}
	d.skipEndOfLine()
	if coding == Group3 {
		return d.runLengths()
	}
	alone := d.peek(1) == 1
	if d.bit++; alone {
		return d.runLengths()
	}
	return d.againstAbove()
}

// skipEndOfLine passes the next run of at least eleven zeros, and the 1 after it. Some writers leave the first one out.
func (d *decoder) skipEndOfLine() {
	const zeros = 11
	for d.peek(zeros) != 0 {
		if d.bit == 0 {
			return
		}
		d.bit++
	}
	for d.peek(1) == 0 && d.bit < 8*len(d.data) {
		d.bit++
	}
	d.bit++
}

// run reads the length of a run that starts at x in the row's present colour, and returns where it ends.
func (d *decoder) run(x int) (end int, ok bool) {
	const firstMultiple = 64
	for x <= d.width {
		index, ok := d.code(d.runs[len(d.changes)%2])
		if !ok {
			break
		}
		if index < firstMultiple {
			d.changes = append(d.changes, x+index)
			return x + index, x+index <= d.width
		}
		x += (index - firstMultiple + 1) * firstMultiple
	}
	return 0, false
}

func (d *decoder) runLengths() bool {
	ok := true
	for x := 0; ok && x < d.width; {
		x, ok = d.run(x)
	}
	return ok
}

// againstAbove names its columns as T.4 does: a0 is the last one coded, b1 the next change above it to the other colour, and b2 the one after that.
func (d *decoder) againstAbove() bool {
	above := func(i int) int {
		if i < len(d.above) {
			return d.above[i]
		}
		return d.width
	}
	for a0, next := -1, 0; a0 < d.width; {
		for above(next) <= a0 {
			next++
		}
		b1 := next + (next+len(d.changes))%2
		mode, ok := d.code(d.modes)
		switch {
		case !ok:
		case mode == passMode:
			a0 = above(b1 + 1)
		case mode == horizontalMode:
			if a0, ok = d.run(max(a0, 0)); ok {
				a0, ok = d.run(a0)
			}
		default:
			a1 := above(b1) + mode - verticalMode
			a0, ok = a1, a1 >= max(a0, 0) && a1 <= d.width
			d.changes = append(d.changes, a1)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (d *decoder) paint(row []byte) {
	for i := 0; i < len(d.changes); i += 2 {
		end := d.width
		if i+1 < len(d.changes) {
			end = d.changes[i+1]
		}
		for x := d.changes[i]; x < end; x++ {
			row[x/8] |= 0x80 >> (x % 8)
		}
	}
}
