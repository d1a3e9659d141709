package pdfium

import (
	"bytes"
	"iter"
	"math"
)

// Font is one of a page's fonts.
type Font struct {
	Name string
	// Weight is 400 for regular type and 700 for bold. PDFium guesses it from the width of the stems, if it is not stated.
	Weight int
	// ForceBold is the flag of that name in its descriptor.
	ForceBold bool
}

// Style is what the characters of one text object share.
type Style struct {
	Font *Font
	// Em maps a glyph's coordinates, in which the font's size is 1, to the page's, but for the glyph's origin.
	Em Matrix
	// Stroked says that glyphs are outlined as well as filled, which is how a missing bold font is imitated.
	Stroked   bool
	Invisible bool
}

// Char is a character of a page. A space that PDFium has inferred from a gap has no Style.
type Char struct {
	// Code is a code point, or half of a surrogate pair.
	Code rune
	// Unmapped says that the font does not tell which character the glyph is.
	Unmapped bool
	Style    *Style
	Origin   Point
	// Bounds is as wide as the glyph's advance.
	Bounds Rect
}

// Chars yields the page's characters as its content has them, but right-to-left runs in logical order.
func (p Page) Chars() iter.Seq[Char] {
	return func(yield func(Char) bool) {
		t := textPage{handle: handle{p.in, p.in.pointer("FPDFText_LoadPage", p.at)}, fonts: map[uint64]*Font{}}
		defer p.in.call("FPDFText_ClosePage", t.at)
		for i := range p.in.int("FPDFText_CountChars", t.at) {
			if !yield(t.char(uint64(i))) {
				return
			}
		}
	}
}

type textPage struct {
	handle
	fonts map[uint64]*Font
	// style is that of object, which held the last character.
	object uint64
	style  *Style
}

func (t *textPage) char(i uint64) Char {
	const lineEndHyphen = 2
	in := t.in
	c := Char{Code: rune(in.int("FPDFText_GetUnicode", t.at, i))}
	object := in.pointer("FPDFText_GetTextObject", t.at, i)
	if object == 0 || in.bool("FPDFText_IsGenerated", t.at, i) {
		return Char{Code: ' '}
	}
	if c.Code == lineEndHyphen && in.bool("FPDFText_IsHyphen", t.at, i) {
		c.Code = '-'
	}
	if object != t.object {
		t.object, t.style = object, t.styleOf(Object{in, object}, i)
	}
	c.Style, c.Unmapped = t.style, in.bool("FPDFText_HasUnicodeMapError", t.at, i)
	in.call("FPDFText_GetCharOrigin", t.at, i, in.scratch, in.scratch+8)
	c.Origin = Point{in.float64At(0), in.float64At(8)}
	in.call("FPDFText_GetLooseCharBox", t.at, i, in.scratch)
	c.Bounds = in.rect()
	return c
}

func (t *textPage) styleOf(object Object, i uint64) *Style {
	in := t.in
	size := math.Float64frombits(in.call("FPDFText_GetFontSize", t.at, i))
	in.call("FPDFText_GetMatrix", t.at, i, in.scratch)
	return &Style{
		Em:        Scale(size, size).Then(in.matrix()),
		Font:      t.font(in.pointer("FPDFTextObj_GetFont", object.at)),
		Stroked:   in.int("FPDFTextObj_GetTextRenderMode", object.at) == fillAndStrokeMode,
		Invisible: object.Invisible(),
	}
}

func (t *textPage) font(at uint64) *Font {
	const forceBold = 1 << 18
	if t.fonts[at] == nil {
		font := &Font{Weight: t.in.int("FPDFFont_GetWeight", at), ForceBold: max(t.in.int("FPDFFont_GetFlags", at), 0)&forceBold != 0}
		if n := t.in.int("FPDFFont_GetBaseFontName", at, t.in.scratch, scratchBytes); n > 0 && n <= scratchBytes {
			font.Name = string(bytes.TrimRight(t.in.memory(t.in.scratch, n), "\x00"))
		}
		t.fonts[at] = font
	}
	return t.fonts[at]
}
