package compose

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf/internal/rtl"
)

const (
	// fontShare is the size of type for the height of a box, which has a margin around the letters.
	fontShare = 0.8
	// leastSpace, in ems, is a gap that every viewer takes for a space.
	leastSpace = 0.22
	// mostLevelled is the sine of the steepest skew at which words are set level, each at its own height.
	// Poppler breaks a word wherever its baseline has drifted by half a point.
	mostLevelled = 0.26
)

type vector struct{ x, y float64 }

func (v vector) plus(w vector, times float64) vector { return vector{v.x + w.x*times, v.y + w.y*times} }
func (v vector) dot(w vector) float64                { return v.x*w.x + v.y*w.y }

// left returns v turned a quarter anticlockwise.
func (v vector) left() vector { return vector{-v.y, v.x} }

// textLayer writes a page's lines as invisible text.
type textLayer struct {
	content  *bytes.Buffer
	font     *font
	fontName string
	// scale is the points in a pixel, and height the page's in points.
	scale  vector
	height float64
}

// placedWord is a word in the frame of its line: from start to end along it, with its middle at rise across it.
type placedWord struct {
	text             string
	start, end, rise float64
	// index is its place in the line's text, and joined says that no space comes before it there.
	index  int
	joined bool
}

// WordsOf returns a line's words, or the whole line as one if it lists none.
func WordsOf(line vision.Line) []vision.Word {
	if len(line.Words) == 0 && line.Text != "" {
		return []vision.Word{{Text: line.Text, Box: line.Box}}
	}
	return line.Words
}

// text returns the content that sets a page's lines.
func (f *File) text(page Page, fontName string) []byte {
	t := textLayer{content: bytes.NewBufferString("BT 3 Tr\n"), font: &f.font, fontName: fontName, scale: page.scale(), height: page.points().y}
	for _, line := range page.Lines {
		t.writeLine(line)
	}
	return append(t.content.Bytes(), "ET\n"...)
}

// corners returns a box in points, from the top left as it reads. Vertical text is set as if it were turned, which keeps a column together.
func (t textLayer) corners(box [4][2]int, vertical bool) (corners [4]vector) {
	for i := range corners {
		corner := box[i]
		if vertical {
			corner = box[(i+1)%4]
		}
		corners[i] = vector{float64(corner[0]) * t.scale.x, t.height - float64(corner[1])*t.scale.y}
	}
	return corners
}

func (t textLayer) writeLine(line vision.Line) {
	box := t.corners(line.Box, line.Vertical)
	top := box[1].plus(box[0], -1)
	along := vector{1, 0}
	if length := math.Hypot(top.x, top.y); length > 0 {
		along = vector{}.plus(top, 1/length)
	}
	size := max(fontShare*math.Abs(box[0].plus(box[3], -1).dot(along.left())), 1)
	words := t.place(line, along)
	space(words, size)
	set := along
	if min(math.Abs(along.x), math.Abs(along.y)) < mostLevelled {
		set = vector{math.Round(along.x), math.Round(along.y)}
	}
	fmt.Fprintf(t.content, "%s %s Tf\n", t.fontName, numbers(size))
	for i, w := range words {
		text, width := []rune(w.text), max(w.end-w.start, size/10)
		rtl.Reorder(text)
		middle := vector{}.plus(along, (w.start+w.end)/2).plus(along.left(), w.rise)
		origin := middle.plus(set, -width/2).plus(set.left(), -size*(ascent-descent)/2/1000)
		stretch := 100 * width / (float64(len(text)) * size * advance / 1000)
		fmt.Fprintf(t.content, "%s Tm %s Tz%sTj\n", numbers(set.x, set.y, -set.y, set.x, origin.x, origin.y), numbers(stretch), t.font.encode(text))
		if i+1 < len(words) && !touch(w, words[i+1]) {
			fmt.Fprintf(t.content, "%s Tz%sTj\n", numbers(100*leastSpace*1000/advance), t.font.encode([]rune{' '}))
		}
	}
}

// place returns the words in the order in which they stand, since viewers expect that of right-to-left text too.
func (t textLayer) place(line vision.Line, along vector) (words []placedWord) {
	rest := line.Text
	for i, word := range WordsOf(line) {
		if word.Text == "" {
			continue
		}
		w := placedWord{text: word.Text, index: i, joined: strings.HasPrefix(rest, word.Text)}
		if _, after, found := strings.Cut(rest, word.Text); found {
			rest = after
		}
		box := t.corners(word.Box, line.Vertical)
		start, end := box[0].plus(box[3], 1).dot(along)/2, box[1].plus(box[2], 1).dot(along)/2
		w.start, w.end = min(start, end), max(start, end)
		for _, corner := range box {
			w.rise += corner.dot(along.left()) / 4
		}
		words = append(words, w)
	}
	slices.SortStableFunc(words, func(a, b placedWord) int { return cmp.Compare(a.start+a.end, b.start+b.end) })
	return words
}

// touch reports whether two neighbours have no space between them, as in Chinese.
func touch(a, b placedWord) bool { return b.index == a.index+1 && b.joined }

// space closes the gaps between words that touch and widens the others, since viewers find spaces by the gaps.
func space(words []placedWord, size float64) {
	for i := 1; i < len(words); i++ {
		a, b := &words[i-1], &words[i]
		middle, gap := (a.end+b.start)/2, b.start-a.end
		switch {
		case touch(*a, *b) && gap < size:
			a.end, b.start = middle, middle
		case gap < leastSpace*size:
			a.end, b.start = middle-leastSpace*size/2, middle+leastSpace*size/2
		}
	}
}
