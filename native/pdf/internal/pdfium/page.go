package pdfium

import (
	"image"
	"iter"
)

// Page is an FPDF_PAGE.
type Page struct {
	handle
	forms uint64
}

// Close frees the page and its objects.
func (p Page) Close() { p.in.call("FPDF_ClosePage", p.at) }

// View returns the size in points of the page as it is shown, cropped and rotated, and the map from the page's
// coordinates to that view, whose origin is at the top left.
func (p Page) View() (width, height float64, toView Matrix) {
	p.in.call("FPDF_GetPageBoundingBox", p.at, p.in.scratch)
	box := p.in.rect()
	width, height = box.Size()
	toView = Matrix{A: 1, D: -1, E: -box.Min.X, F: box.Max.Y}
	for range p.in.int("FPDFPage_GetRotation", p.at) {
		toView = toView.Then(Matrix{B: 1, C: -1, E: height})
		width, height = height, width
	}
	return width, height, toView
}

// Render draws the view on white, with its annotations and form fields. It returns nil if the instance fails.
func (p Page) Render(size image.Point) *image.RGBA {
	const white, annotations, redFirst = 0xffffffff, 0x01, 0x10
	width, height := uint64(size.X), uint64(size.Y)
	bitmap := p.in.pointer("FPDFBitmap_Create", width, height, 0)
	if bitmap == 0 {
		p.in.outOfMemory()
	}
	defer p.in.call("FPDFBitmap_Destroy", bitmap)
	p.in.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
	p.in.call("FPDF_RenderPageBitmap", bitmap, p.at, 0, 0, width, height, 0, annotations|redFirst)
	if p.forms != 0 {
		p.in.call("FORM_OnAfterLoadPage", p.at, p.forms)
		p.in.call("FPDF_FFLDraw", p.forms, bitmap, p.at, 0, 0, width, height, 0, annotations|redFirst)
		p.in.call("FORM_OnBeforeClosePage", p.at, p.forms)
	}
	pixels := p.in.memory(p.in.pointer("FPDFBitmap_GetBuffer", bitmap), 4*size.X*size.Y)
	if p.in.Failed() {
		return nil
	}
	drawn := image.NewRGBA(image.Rectangle{Max: size})
	copy(drawn.Pix, pixels)
	for alpha := 3; alpha < len(drawn.Pix); alpha += 4 { // which PDFium leaves undefined
		drawn.Pix[alpha] = 0xff
	}
	return drawn
}

// Captions yields the bounds of the visible annotations that may show text of their own: notes, stamps and form fields.
func (p Page) Captions() iter.Seq[Rect] {
	const freeText, stamp, widget, watermark = 3, 13, 20, 24
	const hidden, noView = 1 << 1, 1 << 5
	return func(yield func(Rect) bool) {
		for i := range p.in.int("FPDFPage_GetAnnotCount", p.at) {
			annotation := p.in.pointer("FPDFPage_GetAnnot", p.at, uint64(i))
			kind, flags := p.in.int("FPDFAnnot_GetSubtype", annotation), p.in.int("FPDFAnnot_GetFlags", annotation)
			p.in.call("FPDFAnnot_GetRect", annotation, p.in.scratch)
			bounds := p.in.rect()
			p.in.call("FPDFPage_CloseAnnot", annotation)
			if (kind == freeText || kind == stamp || kind == widget || kind == watermark) && flags&(hidden|noView) == 0 && !yield(bounds) {
				return
			}
		}
	}
}

// Remove takes objects off the page, each of which is a [Placed.Top]. It writes anew the content streams that held them.
func (p Page) Remove(objects []Object) (ok bool) {
	for _, object := range objects {
		if p.in.bool("FPDFPage_RemoveObject", p.at, object.at) {
			p.in.call("FPDFPageObj_Destroy", object.at)
		}
	}
	return p.in.bool("FPDFPage_GenerateContent", p.at)
}
