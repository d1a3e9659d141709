package pdf

import (
	"bytes"
	"errors"
	"image"
	"math"
	"slices"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf/internal/pdfium"
)

const pointsPerInch = 72

// The resolutions at which pages are drawn, in pixels an inch.
const (
	// leastDPI is for a page that needs no OCR. PaddleX draws every page so.
	leastDPI = 144
	// vectorDPI is for outlined text, and leaves 6-point type legible.
	vectorDPI = 200
	mostDPI   = 300
)

// a4Inches is the long side of the paper for which those resolutions are meant.
const a4Inches = 11.7

// origin is the Origin of a PDF's page.
type origin struct {
	file  *stored
	index int
	// image is what the source showed. If that has been replaced, as by unwarping, the page no longer matches its words.
	image image.Image
	// toView is that of [pdfium.Page.View].
	toView pdfium.Matrix
	// kept is the text that stays on the page, and dropLayer says that its invisible text does not.
	kept      []vision.Word
	dropLayer bool
	forced    bool
}

// view is a page as an image shows it.
type view struct {
	bounds   image.Rectangle
	dpi      [2]float64
	toPixels pdfium.Matrix
}

func newView(page pdfium.Page, dpi float64) view {
	const maxSide = 1 << 16
	width, height, toView := page.View()
	scale := min(dpi/pointsPerInch, math.Sqrt(0.99*vision.MaxPixels/(width*height)), maxSide/max(width, height))
	across, down := max(math.Round(width*scale), 1), max(math.Round(height*scale), 1)
	return view{
		bounds:   image.Rect(0, 0, int(across), int(down)),
		dpi:      [2]float64{across / width * pointsPerInch, down / height * pointsPerInch},
		toPixels: toView.Then(pdfium.Scale(across/width, down/height)),
	}
}

// readPage takes the page's own text, and draws the page if anything else on it may be text.
func readPage(page pdfium.Page, from *origin, options Options) (document.Source, error) {
	text := readText(page)
	found := surveyPage(page, text)
	needsOCR := len(found.regions) > 0 || options.ForceOCR
	v := newView(page, found.resolution(needsOCR))
	source := document.Source{Image: v.bounds, DPI: v.dpi, Words: v.words(text.words), Complete: !needsOCR}
	_, _, from.toView = page.View()
	from.kept, from.forced = source.Words, options.ForceOCR
	if !needsOCR && options.TextOnly {
		return source, nil
	}
	drawn := page.Render(v.bounds.Size())
	if drawn == nil {
		return source, errors.New("the page cannot be drawn")
	}
	if source.Image = drawn; !needsOCR {
		return source, nil
	}
	if found.scan != nil && isUniform(drawn) && !found.scan.Decodes() {
		return source, errors.New("the PDF is damaged: the page's image cannot be decoded")
	}
	regions := v.regions(found.regions)
	if visible := slices.DeleteFunc(slices.Clone(text.words), word.isInvisible); len(visible) < len(text.words) {
		// An earlier OCR either stands for the whole page, or is replaced. Mixing two readings would double the words that they place apart.
		if !options.ForceOCR && coversInk(drawn, regions, source.Words) {
			source.Complete = true
			return source, nil
		}
		source.Words = v.words(visible)
		from.kept, from.dropLayer = source.Words, true
	}
	if options.ForceOCR {
		source.Words = nil
	}
	if len(source.Words) > 0 && 2*area(regions...) < area(v.bounds) {
		source.Regions = regions
	}
	return source, nil
}

// resolution draws a scan pixel for pixel, unless it is very coarse or very fine.
func (s *survey) resolution(needsOCR bool) float64 {
	// Scans often state a wrong size of paper, so the bounds give way on a page that is much larger or smaller than A4.
	toA4 := a4Inches * pointsPerInch / float64(max(s.page.Dx(), s.page.Dy(), 1))
	switch {
	case !needsOCR:
		return leastDPI
	case s.scan != nil:
		return min(max(s.imageDPI, leastDPI*min(toA4, 1)), mostDPI*max(toA4, 1))
	}
	return min(max(s.imageDPI, vectorDPI), mostDPI)
}

func isUniform(drawn *image.RGBA) bool {
	const pixel = 4
	return bytes.Equal(drawn.Pix[pixel:], drawn.Pix[:len(drawn.Pix)-pixel])
}

// coversInk reports whether nine tenths of the sharp edges within the regions lie on or near a word.
func coversInk(drawn *image.RGBA, regions []image.Rectangle, words []vision.Word) bool {
	const green, leastStep = 1, 32
	covered := image.NewAlpha(drawn.Rect)
	for _, w := range words {
		box := boundsOf(w.Box)
		box = box.Inset(-min(box.Dx(), box.Dy()) / 3).Intersect(drawn.Rect)
		for y := box.Min.Y; y < box.Max.Y; y++ {
			row := covered.Pix[covered.PixOffset(box.Min.X, y):][:box.Dx()]
			for x := range row {
				row[x] = 1
			}
		}
	}
	var edges [2]int // away from words, and on them
	for _, region := range regions {
		for y := region.Min.Y; y < region.Max.Y; y++ {
			for x := region.Min.X + 2; x < region.Max.X; x++ {
				step := int(drawn.Pix[drawn.PixOffset(x, y)+green]) - int(drawn.Pix[drawn.PixOffset(x-2, y)+green])
				if max(step, -step) >= leastStep {
					edges[covered.Pix[covered.PixOffset(x, y)]]++
				}
			}
		}
	}
	return edges[1] > 9*edges[0]
}

func area(rectangles ...image.Rectangle) (sum int) {
	for _, r := range rectangles {
		sum += r.Dx() * r.Dy()
	}
	return sum
}
