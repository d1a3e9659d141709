package document

import (
	"image"
	"math"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"github.com/pir/pir/core/document/internal/geom"
	"github.com/pir/pir/core/document/internal/ink"
	"github.com/pir/pir/core/vision"
)

// A sheet is a page set upright, with square pixels. All analysis is done on it.
type sheet struct {
	image                *image.RGBA
	ink                  *ink.Page
	fromPage, backToPage vision.Affine
	// pixelsPerPoint is 0 if the page's resolution is unknown.
	pixelsPerPoint float64
	// unit is the usual height of a line's box.
	unit    int
	rules   ink.Rules
	regions []region
}

// A piece is a line of the page, or a run of its words.
type piece struct {
	vision.Line
	rect image.Rectangle
	// rank is the line's place in the page's reading order.
	rank int
}

// newSheet takes the height of a pixel over its width.
func newSheet(page *Page, aspect float64) (*sheet, []piece) {
	stretchX, stretchY := max(1/aspect, 1), max(aspect, 1)
	square := vision.Page{Width: int(float64(page.Width) * stretchX), Height: int(float64(page.Height) * stretchY), Turn: page.Turn, Skew: page.Skew}
	s := &sheet{pixelsPerPoint: page.Source.DPI[1] * stretchY / 72}
	s.fromPage = affineOf(func(x, y float64) (float64, float64) { return square.ToUpright(x*stretchX, y*stretchY) })
	s.backToPage = affineOf(func(x, y float64) (float64, float64) {
		x, y = square.FromUpright(x, y)
		return x / stretchX, y / stretchY
	})
	width, height := square.UprightSize()
	s.paint(page.Source.Image, int(math.Round(width)), int(math.Round(height)))
	pieces, boxes, heights := make([]piece, len(page.Lines)), make([]image.Rectangle, len(page.Lines)), make([]int, len(page.Lines))
	for i, line := range page.Lines {
		pieces[i], boxes[i] = s.pieceOf(line, i), s.toSheet(line.Box)
		heights[i] = min(boxes[i].Dx(), boxes[i].Dy())
	}
	s.unit = max(geom.Median(heights), 8)
	s.ink = ink.New(s.image)
	s.rules = s.ink.Rules(boxes, s.unit)
	return s, pieces
}

func affineOf(apply func(x, y float64) (float64, float64)) vision.Affine {
	x0, y0 := apply(0, 0)
	x1, y1 := apply(1, 0)
	x2, y2 := apply(0, 1)
	return vision.Affine{{x1 - x0, x2 - x0, x0}, {y1 - y0, y2 - y0, y0}}
}

func (s *sheet) paint(page image.Image, width, height int) {
	s.image = image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(s.image, s.image.Rect, image.White, image.Point{}, draw.Src)
	a, origin := s.fromPage, page.Bounds().Min
	if a == (vision.Affine{{1, 0, 0}, {0, 1, 0}}) {
		draw.Draw(s.image, s.image.Rect, page, origin, draw.Over)
		return
	}
	x, y := a.Apply(float64(-origin.X), float64(-origin.Y))
	draw.ApproxBiLinear.Transform(s.image, f64.Aff3{a[0][0], a[0][1], x, a[1][0], a[1][1], y}, page, page.Bounds(), draw.Over, nil)
}

// pieceOf takes a line's ends from its words, which have no margin.
func (s *sheet) pieceOf(line vision.Line, rank int) piece {
	p := piece{line, s.toSheet(line.Box), rank}
	if len(line.Words) > 0 {
		p.rect = image.Rectangle{}
		for _, word := range line.Words {
			p.rect = p.rect.Union(s.toSheet(word.Box))
		}
	}
	return p
}

// split cuts a piece between each two words for which apart is true.
func (s *sheet) split(p piece, apart func(before, after vision.Word) bool) (parts []piece) {
	first, from, to := 0, 0, 0 // the part's first word, and its bytes of the text
	for i, word := range p.Words {
		at := strings.Index(p.Text[to:], word.Text)
		if at < 0 {
			return []piece{p}
		}
		to += at + len(word.Text)
		last := i == len(p.Words)-1
		if last && first == 0 || !last && !apart(word, p.Words[i+1]) {
			continue
		}
		part := s.pieceOf(vision.Line{Text: strings.TrimSpace(p.Text[from:to]), Score: p.Score, Words: p.Words[first : i+1 : i+1], Vertical: p.Vertical}, p.rank)
		part.Box = s.toPage(part.rect)
		parts, first, from = append(parts, part), i+1, to
	}
	if parts == nil {
		return []piece{p}
	}
	return parts
}

func mapBox(a vision.Affine, box [4][2]int) (mapped [4][2]int) {
	for i, corner := range box {
		x, y := a.Apply(float64(corner[0]), float64(corner[1]))
		mapped[i] = [2]int{int(math.Round(x)), int(math.Round(y))}
	}
	return mapped
}

func (s *sheet) toSheet(box [4][2]int) image.Rectangle { return boundsOf(mapBox(s.fromPage, box)) }

func (s *sheet) toPage(r image.Rectangle) [4][2]int {
	return mapBox(s.backToPage, [4][2]int{{r.Min.X, r.Min.Y}, {r.Max.X, r.Min.Y}, {r.Max.X, r.Max.Y}, {r.Min.X, r.Max.Y}})
}

// boundsOf is never empty, since a union passes over what is.
func boundsOf(box [4][2]int) image.Rectangle {
	low, high := box[0], box[0]
	for _, corner := range box {
		low, high = [2]int{min(low[0], corner[0]), min(low[1], corner[1])}, [2]int{max(high[0], corner[0]), max(high[1], corner[1])}
	}
	return image.Rect(low[0], low[1], max(high[0], low[0]+1), max(high[1], low[1]+1))
}

func unionOf(pieces []piece) (all image.Rectangle) {
	for _, p := range pieces {
		all = all.Union(p.rect)
	}
	return all
}

func linesOf(pieces []piece) (lines []vision.Line) {
	for _, p := range pieces {
		lines = append(lines, p.Line)
	}
	return lines
}

// partition returns the pieces whose middles lie in a rectangle, and the others.
func partition(pieces []piece, rect image.Rectangle) (inside, outside []piece) {
	for _, p := range pieces {
		if geom.Centre(p.rect).In(rect) {
			inside = append(inside, p)
		} else {
			outside = append(outside, p)
		}
	}
	return inside, outside
}
