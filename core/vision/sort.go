package vision

import (
	"image"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/core/vision/internal/order"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/internal/script"
)

// Sort puts the lines in reading order, by the page's turn and skew: columns of prose one after another, and a table's cells row by row.
// Where most of the text is vertical or runs from right to left, the page is read from the right.
// A line that was found across a narrow gutter is cut in two.
func (p *Page) Sort() {
	f := p.flow()
	var items []order.Item
	var phrases []phrase
	for i, line := range p.Lines {
		for _, ph := range f.phrases(i, line) {
			items, phrases = append(items, f.item(p.part(ph), ph.from > 0)), append(phrases, ph)
		}
	}
	var sorted []phrase
	for _, i := range order.Sort(items, f.vertical) {
		if last := len(sorted) - 1; last >= 0 && sorted[last].line == phrases[i].line && sorted[last].to == phrases[i].from {
			sorted[last].to = phrases[i].to
		} else {
			sorted = append(sorted, phrases[i])
		}
	}
	lines := make([]Line, 0, len(sorted))
	for i, ph := range sorted {
		if !p.repeats(ph, sorted[max(i-1, 0):min(i+2, len(sorted))]) {
			lines = append(lines, p.part(ph))
		}
	}
	p.Lines = lines
}

// A flow maps a page to what the package order knows: lines that run to the right and follow each other downwards.
type flow struct {
	page                  *Page
	vertical, rightToLeft bool
}

func (p *Page) flow() flow {
	var vertical, rightToLeft int
	for _, line := range p.Lines {
		length := utf8.RuneCountInString(line.Text)
		if !line.Vertical {
			length = -length
		}
		vertical, rightToLeft = vertical+length, rightToLeft+script.Leftwards(line.Text)
	}
	return flow{p, vertical > 0, rightToLeft > 0}
}

// level maps a box and sets it level about its centre, so that a line that leans is no higher than its text.
func (f flow) level(corners [4][2]int) order.Item {
	var box outline.Box
	for i, corner := range corners {
		x, y := f.page.ToUpright(float64(corner[0]), float64(corner[1]))
		if f.vertical {
			x, y = y, -x
		} else if f.rightToLeft {
			x = -x
		}
		box[i] = outline.Point{X: x, Y: y}
	}
	width, height := box.Size()
	if math.Abs(math.Remainder(box.Angle(), 180)) > 45 {
		width, height = height, width
	}
	centre := box.Centre()
	return order.Item{Left: centre.X - width/2, Top: centre.Y - height/2, Right: centre.X + width/2, Bottom: centre.Y + height/2}
}

// item takes a line's ends from its words, which have no margin that could hide a narrow gutter.
func (f flow) item(line Line, continues bool) order.Item {
	item := f.level(line.Box)
	item.Text, item.Continues = line.Text, continues
	if len(line.Words) > 0 {
		item.Left, item.Right = math.Inf(1), math.Inf(-1)
	}
	for _, word := range line.Words {
		ink := f.level(word.Box)
		item.Left, item.Right = min(item.Left, ink.Left), max(item.Right, ink.Right)
	}
	return item
}

// A phrase is a range of the words of a line.
type phrase struct{ line, from, to int }

// phrases parts a line at each gap that is wide enough for a gutter, and clearly wider than its spaces.
func (f flow) phrases(index int, line Line) (phrases []phrase) {
	gaps, reach := make([]float64, len(line.Words)), math.Inf(-1)
	for i, word := range line.Words {
		ink := f.level(word.Box)
		gaps[i], reach = ink.Left-reach, max(reach, ink.Right)
	}
	from := 0
	if len(gaps) > 2 {
		whole := f.level(line.Box)
		wide := max(0.55*(whole.Bottom-whole.Top), 1.4*slices.Sorted(slices.Values(gaps))[len(gaps)/4])
		for i := 1; i < len(gaps); i++ {
			last, _ := utf8.DecodeLastRuneInString(line.Words[i-1].Text)
			first, _ := utf8.DecodeRuneInString(line.Words[i].Text)
			halfBlank := isWidePunctuation(last) || isWidePunctuation(first)
			if gaps[i] >= wide && (!halfBlank || gaps[i] >= 2*wide) {
				phrases, from = append(phrases, phrase{index, from, i}), i
			}
		}
	}
	return append(phrases, phrase{index, from, len(gaps)})
}

// isWidePunctuation is true of the marks of Chinese and Japanese, which fill only a part of their square.
func isWidePunctuation(r rune) bool {
	return r >= '、' && r <= '〿' || r >= '！' && r <= '･' && unicode.IsPunct(r)
}

// part returns a phrase as a line of its own.
func (p *Page) part(ph phrase) Line {
	line := p.Lines[ph.line]
	if ph.to-ph.from == len(line.Words) {
		return line
	}
	angle := outline.FromCorners(line.Box).Angle()
	along, across := outline.FromCorners(line.Words[ph.from].Box).Extent(angle)
	start, end := 0, 0
	for i, word := range line.Words[:ph.to] {
		at := strings.Index(line.Text[end:], word.Text)
		if at < 0 { // the text is not its words', as it may be in a page that a program has made
			continue
		}
		if i == ph.from {
			start = end + at
		}
		if end += at + len(word.Text); i > ph.from {
			wordAlong, wordAcross := outline.FromCorners(word.Box).Extent(angle)
			along, across = along.Union(wordAlong), across.Union(wordAcross)
		}
	}
	line.Text, line.Words = line.Text[start:end], slices.Clip(line.Words[ph.from:ph.to])
	line.Box = outline.Spanning(angle, along, across).Corners(image.Pt(p.Width, p.Height))
	return line
}

// repeats reports whether a word that was cut off its line lies in a neighbour's box: two boxes overlapped, and it was read in both.
func (p *Page) repeats(ph phrase, neighbours []phrase) bool {
	words := p.Lines[ph.line].Words
	return ph.to-ph.from == 1 && len(words) > 1 && slices.ContainsFunc(neighbours, func(other phrase) bool {
		box := outline.FromCorners(p.part(other).Box)
		along, across := box.Extent(box.Angle())
		wordAlong, wordAcross := outline.FromCorners(words[ph.from].Box).Extent(box.Angle())
		return other.to-other.from > 1 && -along.Gap(wordAlong) > wordAlong.Length()/2 && -across.Gap(wordAcross) > wordAcross.Length()/2
	})
}
