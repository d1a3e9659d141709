package compose

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// The font has one glyph, a box that is never painted, for every character of every script. Its measures are in thousandths of an em.
const advance, ascent, descent = 500, 800, 200

// Two-byte codes are code points. The surrogates' are free, and stand for the characters beyond U+FFFF.
const firstSpare, lastSpare = 0xd800, 0xdfff

// font knows which codes the pages use.
type font struct {
	// used is indexed by a code's first byte.
	used   [256]bool
	spares []rune
}

// encode returns text as a hexadecimal string.
func (f *font) encode(text []rune) []byte {
	encoded := []byte{'<'}
	for _, r := range text {
		encoded = fmt.Appendf(encoded, "%04X", f.code(r))
	}
	return append(encoded, '>')
}

func (f *font) code(r rune) rune {
	if r > 0xffff {
		if !slices.Contains(f.spares, r) && len(f.spares) <= lastSpare-firstSpare {
			f.spares = append(f.spares, r)
		}
		if i := slices.Index(f.spares, r); i >= 0 {
			return firstSpare + rune(i)
		}
		r = unicode.ReplacementChar
	}
	f.used[r>>8] = true
	return r
}

// toUnicode returns the CMap by which viewers search and copy.
func (f *font) toUnicode() []byte {
	var ranges []string
	for high, used := range f.used {
		if used {
			ranges = append(ranges, fmt.Sprintf("<%02[1]X00> <%02[1]XFF> <%02[1]X00>", high))
		}
	}
	var chars []string
	for i, r := range f.spares {
		first, second := utf16.EncodeRune(r)
		chars = append(chars, fmt.Sprintf("<%04X> <%04X%04X>", firstSpare+i, first, second))
	}
	cmap := []byte("/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n" +
		"/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n")
	list := func(kind string, entries []string) {
		const mostEntries = 100
		for chunk := range slices.Chunk(entries, mostEntries) {
			cmap = fmt.Appendf(cmap, "%d begin%s\n%s\nend%[2]s\n", len(chunk), kind, strings.Join(chunk, "\n"))
		}
	}
	list("bfrange", ranges)
	list("bfchar", chars)
	return append(cmap, "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n"...)
}

func (f *File) writeFont() {
	const name, fixedPitchAndSymbolic = "/PirInvisible", 5
	program := trueType()
	descriptor := f.add("<</Type/FontDescriptor/FontName%s/Flags %d/FontBBox[0 %d %d %d]/ItalicAngle 0/Ascent %[5]d/Descent %[3]d/CapHeight %[5]d/StemV 80/FontFile2 %d 0 R>>",
		name, fixedPitchAndSymbolic, -descent, advance, ascent, f.addDeflated(fmt.Sprintf("/Length1 %d", len(program)), program))
	glyphs := f.add("<</Type/Font/Subtype/CIDFontType2/BaseFont%s/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/DW %d/FontDescriptor %d 0 R/CIDToGIDMap %d 0 R>>",
		name, advance, descriptor, f.addDeflated("", bytes.Repeat([]byte{0, 1}, 1<<16)))
	f.put(fontObject, "<</Type/Font/Subtype/Type0/BaseFont%s/Encoding/Identity-H/DescendantFonts[%d 0 R]/ToUnicode %d 0 R>>",
		name, glyphs, f.addDeflated("", f.font.toUnicode()))
}

// trueType returns a font with the tables that PDF asks of an embedded one. Glyph 0 is empty. Glyph 1 has an outline,
// without which PDFium would take a word of one character for nothing.
func trueType() []byte {
	const em, onCurve = 1000, 0x0101
	box := []int{0, -descent, advance, ascent}
	glyph := slices.Concat([]int{1}, box, []int{3, 0, onCurve, onCurve}, []int{0, 0, advance, 0}, []int{-descent, em, 0, -em}, []int{0})
	tables := []struct {
		tag   string
		words []int
	}{
		{"glyf", glyph},
		{"head", slices.Concat([]int{1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 3, em}, make([]int, 8), box, []int{0, 8, 2, 0, 0})},
		{"hhea", []int{1, 0, ascent, -descent, 0, advance, 0, 0, advance, 1, 0, 0, 0, 0, 0, 0, 0, 2}},
		{"hmtx", []int{advance, 0, advance, 0}},
		{"loca", []int{0, 0, len(glyph)}},
		{"maxp", slices.Concat([]int{1, 0, 2, 4, 1, 0, 0, 2}, make([]int, 8))},
	}
	const headerBytes, recordBytes = 12, 16
	directory := appendWords(nil, 1, 0, len(tables), 4*recordBytes, 2, (len(tables)-4)*recordBytes)
	var contents []byte
	for _, table := range tables {
		start, checksum := len(contents), uint32(0)
		contents = append(appendWords(contents, table.words...), make([]byte, len(table.words)%2*2)...)
		for quad := range slices.Chunk(contents[start:], 4) {
			checksum += binary.BigEndian.Uint32(quad)
		}
		directory = binary.BigEndian.AppendUint32(append(directory, table.tag...), checksum)
		directory = appendWords(directory, 0, headerBytes+len(tables)*recordBytes+start, 0, 2*len(table.words))
	}
	return append(directory, contents...)
}

func appendWords(to []byte, words ...int) []byte {
	for _, word := range words {
		to = binary.BigEndian.AppendUint16(to, uint16(word))
	}
	return to
}
