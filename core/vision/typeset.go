package vision

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pir/pir/core/vision/internal/bidi"
	"github.com/pir/pir/core/vision/internal/outline"
)

// PageOfWords joins words that need no OCR, such as a PDF's own, into lines like those that OCR gives, in reading order.
// The words of a line must follow each other, from either end.
func PageOfWords(size image.Point, words []Word) *Page {
	page := &Page{Width: size.X, Height: size.Y, Lines: []Line{}}
	for len(words) > 0 {
		vertical := len(words) > 1 && isBelow(words[1], words[0])
		follows, count := isBeside, 1
		if vertical {
			follows = isBelow
		}
		for count < len(words) && follows(words[count], words[count-1]) {
			count++
		}
		page.Lines, words = append(page.Lines, lineOfWords(size, slices.Clone(words[:count]), vertical)), words[count:]
	}
	var lengths [4]int
	boxes := make([][]outline.Box, len(lengths))
	for _, line := range page.Lines {
		box := outline.FromCorners(line.Box)
		quarter := int(math.Round(box.Angle()/90)) & 3
		lengths[quarter], boxes[quarter] = lengths[quarter]+len(line.Text), append(boxes[quarter], box)
	}
	quarter := slices.Index(lengths[:], slices.Max(lengths[:]))
	page.setAngle(90*quarter, math.Remainder(outline.Direction(boxes[quarter]), 90))
	page.Sort()
	return page
}

// place returns a word's extent along and across the text of another.
func place(word, other Word) (along, across outline.Range) {
	return outline.FromCorners(word.Box).Extent(outline.FromCorners(other.Box).Angle())
}

// isBeside reports whether a word is on another's line, and nearer than the next cell or column would be.
func isBeside(word, previous Word) bool {
	along, across := place(word, previous)
	lastAlong, lastAcross := place(previous, previous)
	height := min(across.Length(), lastAcross.Length())
	turn := math.Remainder(outline.FromCorners(word.Box).Angle()-outline.FromCorners(previous.Box).Angle(), 360)
	return math.Abs(turn) < 30 && across.Gap(lastAcross) < -height/2 && math.Abs(along.Gap(lastAlong)) <= 0.9*height
}

// isBelow reports whether a character follows another down a vertical line.
func isBelow(word, previous Word) bool {
	if !isWide(word.Text) || !isWide(previous.Text) {
		return false
	}
	along, across := place(word, previous)
	lastAlong, lastAcross := place(previous, previous)
	height := lastAcross.Length()
	return along.Gap(lastAlong) < -along.Length()/2 && across.From > lastAcross.From+height/2 && across.Gap(lastAcross) < height/5
}

// isWide reports whether a word is one character of Chinese or Japanese, or of their punctuation.
func isWide(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return size == len(word) && (standsAlone(word) || isWidePunctuation(r) || r == 'ー' || r == '・')
}

func lineOfWords(size image.Point, words []Word, vertical bool) Line {
	width := func(w Word) float64 {
		along, _ := place(w, w)
		return along.Length()
	}
	longest := slices.MaxFunc(words, func(a, b Word) int { return cmp.Compare(width(a), width(b)) })
	along, across := place(longest, longest)
	start := func(w Word) float64 {
		along, _ := place(w, longest)
		return along.From
	}
	line := Line{Vertical: vertical}
	for _, word := range words {
		wordAlong, wordAcross := place(word, longest)
		along, across, line.Score = along.Union(wordAlong), across.Union(wordAcross), line.Score+word.Score
	}
	line.Score /= float32(len(words))
	line.Box = outline.Spanning(outline.FromCorners(longest.Box).Angle(), along, across).Corners(size)
	if !vertical {
		slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(start(a), start(b)) })
		words = bidi.Logical(words, func(w *Word) *string { return new(w.Text) }) // a copy, since the words need no mirroring
	}
	var text strings.Builder
	for i, word := range words {
		if i > 0 && !vertical && isSpaced(word, words[i-1]) {
			text.WriteByte(' ')
		}
		text.WriteString(word.Text)
	}
	line.Text, line.Words = text.String(), words
	return line
}

func isSpaced(word, previous Word) bool {
	if !isWide(word.Text) && !isWide(previous.Text) {
		return true
	}
	along, across := place(word, previous)
	lastAlong, _ := place(previous, previous)
	if isWide(word.Text) && isWide(previous.Text) { // which justifying spreads a little
		return along.Gap(lastAlong) > across.Length()/2
	}
	return along.Gap(lastAlong) > across.Length()/6
}
