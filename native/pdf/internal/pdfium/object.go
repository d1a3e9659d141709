package pdfium

import (
	"image"
	"iter"
)

// Object is an FPDF_PAGEOBJECT: something that a page draws.
type Object handle

// Kind says what an object is.
type Kind int

// The kinds, by PDFium's numbers.
const (
	TextObject Kind = iota + 1
	PathObject
	ImageObject
	ShadingObject
	formObject
)

// Placed is an object where it is drawn.
type Placed struct {
	Object
	Kind Kind
	// Top is the object itself, or the outermost form that holds it.
	Top Object
	// toPage maps from the coordinates of the innermost one.
	toPage Matrix
}

// Objects yields what the page draws, in order, with each form's contents in its place.
func (p Page) Objects() iter.Seq[Placed] {
	return func(yield func(Placed) bool) {
		for i := range p.in.int("FPDFPage_CountObjects", p.at) {
			top := Object{p.in, p.in.pointer("FPDFPage_GetObject", p.at, uint64(i))}
			if !top.walk(top, Scale(1, 1), yield) {
				return
			}
		}
	}
}

// walk recurses no deeper than PDFium nests forms.
func (o Object) walk(top Object, toPage Matrix, yield func(Placed) bool) bool {
	placed := Placed{o, Kind(o.in.int("FPDFPageObj_GetType", o.at)), top, toPage}
	if placed.Kind != formObject {
		return yield(placed)
	}
	inner := placed.Matrix()
	for i := range o.in.int("FPDFFormObj_CountObjects", o.at) {
		if child := (Object{o.in, o.in.pointer("FPDFFormObj_GetObject", o.at, uint64(i))}); !child.walk(top, inner, yield) {
			return false
		}
	}
	return true
}

// Matrix maps the object's own coordinates, in which an image is the unit square, to the page's.
func (o Placed) Matrix() Matrix {
	o.in.call("FPDFPageObj_GetMatrix", o.at, o.in.scratch)
	return o.in.matrix().Then(o.toPage)
}

// Bounds is in the page's coordinates.
func (o Placed) Bounds() (r Rect) {
	s := o.in.scratch
	o.in.call("FPDFPageObj_GetBounds", o.at, s, s+4, s+8, s+12)
	o.in.float32s(&r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y)
	return o.toPage.Bounds(r)
}

// Pixels returns the size of an image.
func (o Object) Pixels() image.Point {
	o.in.call("FPDFImageObj_GetImagePixelSize", o.at, o.in.scratch, o.in.scratch+4)
	return image.Pt(o.in.uint32At(0), o.in.uint32At(4))
}

// Decodes reports whether an image's data can be decoded.
func (o Object) Decodes() bool {
	bitmap := o.in.pointer("FPDFImageObj_GetBitmap", o.at)
	o.in.call("FPDFBitmap_Destroy", bitmap)
	return bitmap != 0
}

// Bends counts, up to most, the points of a path that are reached neither straight across nor straight down.
// A curve has three, and a rule or a rectangle none.
func (o Object) Bends(most int) (bends int) {
	const curveTo, moveTo = 1, 2
	var from, to Point
	for i, n := 0, o.in.int("FPDFPath_CountSegments", o.at); i < n && bends < most; i++ {
		segment := o.in.pointer("FPDFPath_GetPathSegment", o.at, uint64(i))
		kind := o.in.int("FPDFPathSegment_GetType", segment)
		o.in.call("FPDFPathSegment_GetPoint", segment, o.in.scratch, o.in.scratch+4)
		o.in.float32s(&to.X, &to.Y)
		if kind == curveTo || kind != moveTo && to.X != from.X && to.Y != from.Y {
			bends++
		}
		from = to
	}
	return bends
}

// Text rendering modes.
const (
	fillMode          = 0
	fillAndStrokeMode = 2
	invisibleMode     = 3
)

// Invisible reports whether a text object leaves no mark, as those of an OCR layer do.
func (o Object) Invisible() bool {
	s := o.in.scratch
	mode := o.in.int("FPDFTextObj_GetTextRenderMode", o.at)
	return mode == invisibleMode || mode == fillMode && o.in.bool("FPDFPageObj_GetFillColor", o.at, s, s+4, s+8, s+12) && o.in.uint32At(12) == 0
}
