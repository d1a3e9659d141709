package pdf

import (
	"image"
	"math"
	"slices"

	"github.com/pir/pir/native/pdf/internal/pdfium"
)

// survey is what a page shows besides its own text. Its rectangles are in the page's coordinates.
type survey struct {
	page image.Rectangle
	// regions may show text: images, outlines, annotations, and glyphs that map to no character.
	regions []image.Rectangle
	// imageDPI is the finest resolution of the images that matter, and scan is one that covers half of the page.
	imageDPI float64
	scan     *pdfium.Object
}

const (
	// textBends is the fewest bends that are taken for outlined text. A bullet or a rounded box has 12.
	// A frame with round corners, inside and out, has fewer than frameBends.
	textBends, frameBends = 25, 100
	// leastSide is the fewest points across which text can be read, and margin the room that a detector wants around it.
	leastSide, margin = 4, 6
)

func surveyPage(page pdfium.Page, text pageText) *survey {
	width, height, toView := page.View()
	s := &survey{page: enclosing(toView.Inverse().Bounds(pdfium.Rect{Max: pdfium.Point{X: width, Y: height}}))}
	var images, outlines, all clusters
	drawsAnything := false
	for object := range page.Objects() {
		drawsAnything = true
		switch object.Kind {
		case pdfium.ImageObject:
			bounds := s.clip(object.Bounds())
			images.add(bounds, 0) // a scan may come in strips that are each too thin for text
			s.noteImage(object, bounds)
		case pdfium.PathObject:
			// Glyphs that stand in a row add up to a word.
			if bends := object.Bends(frameBends); bends > 0 {
				if bounds := s.clip(object.Bounds()); !isDecoration(bounds, bends, text.words) {
					outlines.add(bounds.Inset(-min(bounds.Dx(), bounds.Dy(), 8*margin)/4-1), bends)
				}
			}
		}
	}
	for _, c := range images {
		if min(c.bounds.Dx(), c.bounds.Dy()) > leastSide {
			all.add(c.bounds.Inset(-margin), 0)
		}
	}
	if slices.ContainsFunc(outlines, func(c cluster) bool { return c.weight >= textBends }) {
		for _, c := range outlines { // where some text is outlined, a lone shape may be a digit
			all.add(c.bounds.Inset(-margin), 0)
		}
	}
	for _, bounds := range slices.AppendSeq(text.unmapped, page.Captions()) {
		if bounds := s.clip(bounds); !bounds.Empty() {
			all.add(bounds.Inset(-margin), 0)
		}
	}
	if drawsAnything && !slices.ContainsFunc(text.words, func(w word) bool { return !w.isInvisible() }) {
		all.add(s.page, 0) // a pattern, say, can hold anything
	}
	for _, c := range all {
		s.regions = append(s.regions, c.bounds)
	}
	return s
}

// isDecoration reports whether a path is too large and plain for text, or is a frame around the page's own.
func isDecoration(bounds image.Rectangle, bends int, words []word) bool {
	const largestGlyph = 100
	if bends < textBends {
		return max(bounds.Dx(), bounds.Dy()) > largestGlyph
	}
	return bends < frameBends && slices.ContainsFunc(words, func(w word) bool {
		return !w.isInvisible() && enclosing(w.first.Bounds).In(bounds)
	})
}

func (s *survey) clip(r pdfium.Rect) image.Rectangle { return enclosing(r).Intersect(s.page) }

// noteImage disregards the resolution of logos and icons, which is often far finer than their text needs.
func (s *survey) noteImage(object pdfium.Placed, bounds image.Rectangle) {
	if 20*area(bounds) < area(s.page) {
		return
	}
	across, down := object.Matrix().Lengths()
	if pixels := object.Pixels(); across > 0 && down > 0 {
		s.imageDPI = max(s.imageDPI, pointsPerInch*float64(pixels.X)/across, pointsPerInch*float64(pixels.Y)/down)
	}
	if 2*area(bounds) >= area(s.page) {
		s.scan = &object.Object
	}
}

// regions maps rectangles of the page to the image.
func (v view) regions(onPage []image.Rectangle) (regions []image.Rectangle) {
	var merged clusters // rounding can make neighbours overlap
	for _, r := range onPage {
		corners := pdfium.Rect{Min: pdfium.Point{X: float64(r.Min.X), Y: float64(r.Min.Y)}, Max: pdfium.Point{X: float64(r.Max.X), Y: float64(r.Max.Y)}}
		merged.add(enclosing(v.toPixels.Bounds(corners)).Intersect(v.bounds), 0)
	}
	for _, c := range merged {
		regions = append(regions, c.bounds)
	}
	return regions
}

func enclosing(r pdfium.Rect) image.Rectangle {
	return image.Rect(whole(math.Floor(r.Min.X)), whole(math.Floor(r.Min.Y)), whole(math.Ceil(r.Max.X)), whole(math.Ceil(r.Max.Y)))
}

// whole rounds a coordinate, which a file can make anything, to one whose products cannot overflow.
func whole(x float64) int {
	const limit = 1 << 24
	if math.IsNaN(x) {
		return 0
	}
	return int(math.Round(min(max(x, -limit), limit)))
}

// clusters are rectangles that do not overlap, each with the summed weight of those that it was merged from.
type clusters []cluster

type cluster struct {
	bounds image.Rectangle
	weight int
}

// maxClusters keeps the work linear. A page with more of them is busy all over, so they become one.
const maxClusters = 256

func (cs *clusters) add(bounds image.Rectangle, weight int) {
	if bounds.Empty() {
		return
	}
	for crowded, before := len(*cs) >= maxClusters, -1; before != len(*cs); {
		before = len(*cs)
		*cs = slices.DeleteFunc(*cs, func(c cluster) bool {
			joins := crowded || c.bounds.Overlaps(bounds)
			if joins {
				bounds, weight = bounds.Union(c.bounds), weight+c.weight
			}
			return joins
		})
	}
	*cs = append(*cs, cluster{bounds, weight})
}
