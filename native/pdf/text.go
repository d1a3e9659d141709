package pdf

import (
	"cmp"
	"image"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf/internal/pdfium"
	"github.com/pir/pir/native/pdf/internal/rtl"
)

// How far a word's box reaches above and below its baseline, in ems. Fonts' own figures vary too much to line words up by.
const ascent, descent = 0.85, 0.25

// pageText is a page's own text.
type pageText struct {
	words []word
	// unmapped holds the bounds of the words that are drawn, but whose characters are unknown.
	unmapped []pdfium.Rect
}

// word is a run of characters on one baseline.
type word struct {
	first  pdfium.Char
	glyphs []glyph
	// frame maps ems from the first character's origin to the page, and start and end are along its baseline.
	frame      pdfium.Matrix
	start, end float64
	unmapped   bool
	// afterSpace says that the page has a space before it, and not only a gap.
	afterSpace bool
}

// glyph is a character, and where it ends along its word's baseline.
type glyph struct {
	code rune
	end  float64
}

func (w word) isInvisible() bool { return w.first.Style.Invisible }

func (w word) extent() pdfium.Rect {
	return pdfium.Rect{Min: pdfium.Point{X: w.start, Y: -descent}, Max: pdfium.Point{X: w.end, Y: ascent}}
}

func readText(page pdfium.Page) (text pageText) {
	chars := joinSurrogates(slices.Collect(page.Chars()))
	distrustScrambledFonts(chars)
	for _, w := range joinSpacedLetters(splitWords(chars)) {
		switch {
		case !w.unmapped:
			text.words = append(text.words, w)
		case !w.isInvisible():
			text.unmapped = append(text.unmapped, w.frame.Bounds(w.extent()))
		}
	}
	return text
}

func splitWords(chars []pdfium.Char) (words []word) {
	open, afterSpace := false, false
	for _, c := range chars {
		if c.Style == nil || unicode.IsSpace(c.Code) && !c.Unmapped {
			open, afterSpace = false, afterSpace || c.Style != nil
			continue
		}
		alone := standsAlone(c.Code) && !c.Unmapped
		if !open || alone || !words[len(words)-1].extend(c) {
			w := startWord(c)
			w.afterSpace = afterSpace
			words = append(words, w)
		}
		open, afterSpace = !alone, false
	}
	return words
}

// joinSpacedLetters mends letter-spaced words, in which PDFium takes every gap for a space.
func joinSpacedLetters(words []word) []word {
	const leastLetters = 3
	isLetter := func(w word) bool {
		return len(w.glyphs) == 1 && !w.unmapped && unicode.IsLetter(w.glyphs[0].code) && !standsAlone(w.glyphs[0].code)
	}
	joined := words[:0]
	for len(words) > 0 {
		run, n := words[0], 1
		for isLetter(words[0]) && n < len(words) && isLetter(words[n]) && !words[n].afterSpace && run.extend(words[n].first) {
			n++
		}
		if n < leastLetters {
			run, n = words[0], 1
		}
		joined, words = append(joined, run), words[n:]
	}
	return joined
}

func joinSurrogates(chars []pdfium.Char) []pdfium.Char {
	joined := chars[:0]
	for _, c := range chars {
		if last := len(joined) - 1; last >= 0 {
			if code := utf16.DecodeRune(joined[last].Code, c.Code); code != unicode.ReplacementChar {
				joined[last].Code = code
				continue
			}
		}
		joined = append(joined, c)
	}
	return joined
}

// symbolBullets are the glyphs of Symbol and Wingdings that word processors start list items with, in the private use area.
const symbolBullets = "\uf0b7\uf0a7\uf0d8\uf076\uf0fc\uf06c\uf06e\uf0a8"

// distrustScrambledFonts marks the characters that are no text. A font that has many is numbered at random, so its others are wrong too.
func distrustScrambledFonts(chars []pdfium.Char) {
	type tally struct{ all, unmapped int }
	fonts := map[*pdfium.Font]tally{}
	for i := range chars {
		c := &chars[i]
		if c.Style == nil {
			continue
		}
		if strings.ContainsRune(symbolBullets, c.Code) {
			c.Code, c.Unmapped = '•', false
		}
		isText := unicode.IsGraphic(c.Code) || unicode.IsSpace(c.Code) || unicode.Is(unicode.Cf, c.Code)
		c.Unmapped = c.Unmapped || !isText || c.Code == unicode.ReplacementChar
		count := fonts[c.Style.Font]
		if count.all++; c.Unmapped {
			count.unmapped++
		}
		fonts[c.Style.Font] = count
	}
	for i, c := range chars {
		if c.Style != nil && 4*fonts[c.Style.Font].unmapped > fonts[c.Style.Font].all {
			chars[i].Unmapped = true
		}
	}
}

// standsAlone reports whether a character is a word by itself, as those of Chinese and Japanese are.
func standsAlone(r rune) bool {
	const firstRadical = 0x2e80
	return r >= firstRadical && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r >= '、' && r <= 'ヿ' || r >= '！' && r <= '･' && unicode.IsPunct(r))
}

func startWord(c pdfium.Char) word {
	w := word{first: c, frame: c.Style.Em, unmapped: c.Unmapped}
	w.frame.E, w.frame.F = c.Origin.X, c.Origin.Y
	// A Type 3 font may be drawn at any multiple of its stated size.
	if _, height := w.frame.Inverse().Bounds(c.Bounds).Size(); height > 8 {
		w.frame = pdfium.Scale(height, height).Then(w.frame)
	}
	w.start, w.end, _ = w.locate(c)
	w.glyphs = []glyph{{c.Code, w.end}}
	return w
}

// locate returns where a character starts and ends along the baseline, and how far above it it stands.
func (w *word) locate(c pdfium.Char) (start, end, rise float64) {
	toEms := w.frame.Inverse()
	origin, center := toEms.Apply(c.Origin), toEms.Apply(c.Bounds.Center())
	other := 2*center.X - origin.X // which holds at any angle, though the bounds are upright
	return min(origin.X, other), max(origin.X, other), origin.Y
}

// extend adds a character that touches either end of the word.
func (w *word) extend(c pdfium.Char) bool {
	const reach = 0.5
	start, end, rise := w.locate(c)
	if touches := start < w.end+reach && end > w.start-reach && math.Abs(rise) < reach; !touches || c.Style.Invisible != w.isInvisible() {
		return false
	}
	w.glyphs, w.unmapped = append(w.glyphs, glyph{c.Code, end}), w.unmapped || c.Unmapped
	w.start, w.end = min(w.start, start), max(w.end, end)
	return true
}

// codes returns the characters in the order in which they are read. For right-to-left text that follows from where
// they stand, since PDFium leaves some producers' backwards.
func (w word) codes() []rune {
	codesOf := func(glyphs []glyph) (codes []rune) {
		for _, g := range glyphs {
			codes = append(codes, g.code)
		}
		return codes
	}
	codes := codesOf(w.glyphs)
	if rtl.Has(codes) {
		codes = codesOf(slices.SortedStableFunc(slices.Values(w.glyphs), func(a, b glyph) int { return cmp.Compare(b.end, a.end) }))
		slices.Reverse(codes) // so that a ligature's letters, which stand together, come out in their order
		rtl.Reorder(codes)
	}
	return codes
}

// words maps words to the image, and leaves out those that are cropped away.
func (v view) words(own []word) (words []vision.Word) {
	bold := map[*pdfium.Font]bool{}
	for _, w := range own {
		toPixels := w.frame.Then(v.toPixels)
		center, text := toPixels.Apply(w.extent().Center()), spell(w.codes())
		if text == "" || math.IsNaN(center.X+center.Y) || !image.Pt(whole(center.X), whole(center.Y)).In(v.bounds) {
			continue
		}
		font := w.first.Style.Font
		if _, known := bold[font]; !known {
			bold[font] = isBold(font)
		}
		_, size := w.frame.Lengths()
		placed := vision.Word{Text: text, Score: 1, FontSize: float32(math.Round(100*size) / 100), Bold: bold[font] || w.first.Style.Stroked}
		for i, corner := range [4]pdfium.Point{{X: w.start, Y: ascent}, {X: w.end, Y: ascent}, {X: w.end, Y: -descent}, {X: w.start, Y: -descent}} {
			corner = toPixels.Apply(corner)
			placed.Box[i] = [2]int{min(max(whole(corner.X), 0), v.bounds.Max.X), min(max(whole(corner.Y), 0), v.bounds.Max.Y)}
		}
		words = append(words, placed)
	}
	return words
}

// glyphForms are the code points that fonts give for a glyph in place of the letters that were typed: Kangxi radicals, ligatures, and Arabic's shaped letters.
var glyphForms = &unicode.RangeTable{R16: []unicode.Range16{{Lo: 0x2f00, Hi: 0x2fd5, Stride: 1}, {Lo: 0xfb00, Hi: 0xfdf9, Stride: 1}, {Lo: 0xfe70, Hi: 0xfefc, Stride: 1}}}

// spell returns a word as someone would type it to search for it.
func spell(codes []rune) string {
	const softHyphen, zeroWidthSpace, byteOrderMark = 0xad, 0x200b, 0xfeff
	var text strings.Builder
	for _, code := range codes {
		switch {
		case code == zeroWidthSpace, code == byteOrderMark:
		case code == softHyphen, code == '‐', code == '‑': // a soft one is in a page's text only where it is drawn
			text.WriteByte('-')
		case unicode.Is(glyphForms, code):
			text.WriteString(strings.TrimSpace(norm.NFKC.String(string(code))))
		default:
			text.WriteRune(code)
		}
	}
	return text.String()
}

var (
	boldName    = regexp.MustCompile(`(?i)bold|black|heavy|demi(\b|[^l])|-medi(ital)?$|(^|\+)(cm|sf)(ss)?bx`)
	regularName = regexp.MustCompile(`(?i)regular|roman|book|light|medium`)
)

// isBold trusts a font's name before its weight.
func isBold(font *pdfium.Font) bool {
	return boldName.MatchString(font.Name) || font.ForceBold || font.Weight >= 700 && !regularName.MatchString(font.Name)
}
