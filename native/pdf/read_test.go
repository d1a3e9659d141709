package pdf_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

var engine = pdf.NewEngine(pdf.Config{})

// page is one of 300 by 200 points, with more entries for its dictionary.
type page struct{ content, entries string }

// resources has Helvetica as F, its bold as B, a font that maps to no characters as U, and an image of stripes as I.
const resources = `/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>/B<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>
	/U<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[65/g1/g2/g3]>>>>>>/XObject<</I 3 0 R>>`

// build returns a PDF whose pages inherit their size and resources.
func build(pages ...page) []byte {
	stream := func(entries, data string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
	}
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", stream("/Subtype/Image/Width 16/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray", strings.Repeat("\x00\xff", 8))}
	var kids string
	for _, p := range pages {
		objects = append(objects, stream("", p.content), fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R%s>>", len(objects)+1, p.entries))
		kids += fmt.Sprintf("%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 300 200]/Resources<<%s>>>>", kids, len(pages), resources)
	file, table := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(file))
}

const (
	hello   = "BT /F 12 Tf 40 150 Td (Hello world) Tj ET\n"
	stripes = "q 100 0 0 12 40 48 cm /I Do Q\n"
)

func invisible(text string, y int) string {
	return fmt.Sprintf("BT 3 Tr /F 16 Tf 40 %d Td (%s) Tj ET\n", y, text)
}

func open(t *testing.T, data []byte, options pdf.Options) (document.File, error) {
	file, err := engine.Open(t.Context(), bytes.NewReader(data), int64(len(data)), options)
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, file.Close()) })
	}
	return file, err
}

func sources(t *testing.T, data []byte, options pdf.Options) (all []document.Source) {
	t.Helper()
	file, err := open(t, data, options)
	require.NoError(t, err)
	for number := 1; number <= file.Len(); number++ {
		all = append(all, file.Page(t.Context(), number))
		require.NoError(t, all[number-1].Err)
	}
	return all
}

func sourceOf(t *testing.T, p page) document.Source { return sources(t, build(p), pdf.Options{})[0] }

func textOf(words []vision.Word) string {
	var texts []string
	for _, word := range words {
		texts = append(texts, word.Text)
	}
	return strings.Join(texts, " ")
}

func boundsOf(box [4][2]int) image.Rectangle {
	return image.Rect(box[0][0], box[0][1], box[2][0], box[2][1])
}

// inkOf returns the bounds of the pixels that are dark.
func inkOf(img image.Image) (ink image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if red, _, _, _ := img.At(x, y).RGBA(); red < 0x8000 {
				ink = ink.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return ink
}

func TestOwnWordsHaveTheirFonts(t *testing.T) {
	source := sourceOf(t, page{content: "BT /B 1 Tf 18 0 0 18 40 170 Tm (Title) Tj ET " + hello + "BT /F 9 Tf 40 99 Td (caf\351 well-) Tj 0 -11 Td (known) Tj ET"})
	assert.True(t, source.Complete)
	require.Equal(t, "Title Hello world café well- known", textOf(source.Words))
	assert.Equal(t, []any{float32(18), true, float32(12), false}, []any{source.Words[0].FontSize, source.Words[0].Bold, source.Words[1].FontSize, source.Words[1].Bold})
}

func TestLetterSpacedWordsStayWhole(t *testing.T) {
	spaced := "BT /F 12 Tf 40 150 Td [(W) -300 (I) -300 (D) -300 (E) -300 ( ) (a b c)] TJ ET"
	assert.Equal(t, "WIDE a b c", textOf(sourceOf(t, page{content: spaced}).Words))
}

func TestABoxLiesOnItsWordHoweverThePageIsTurnedAndCropped(t *testing.T) {
	for turn := 0; turn < 360; turn += 90 {
		source := sourceOf(t, page{"BT /F 20 Tf 60 120 Td (Highly) Tj -55 -115 Td (off) Tj ET", fmt.Sprintf("/Rotate %d/CropBox[50 30 280 190]", turn)})
		require.Equal(t, "Highly", textOf(source.Words))
		box, ink := boundsOf(source.Words[0].Box), inkOf(source.Image)
		assert.True(t, ink.In(box) && box.In(ink.Inset(-8)), "%d: %v and %v", turn, box, ink)
	}
}

func TestWhatMayBeTextIsLeftToOCR(t *testing.T) {
	glyph := "m 44 60 48 60 48 50 c 46 55 42 55 40 50 c f 1 0 0 1 9 0 cm "
	for name, c := range map[string]struct {
		page
		needsOCR bool
	}{
		"an image":        {page{content: stripes}, true},
		"outlines":        {page{content: strings.Repeat("40 50 "+glyph, 6)}, true},
		"an unknown font": {page{content: "BT /U 12 Tf 40 50 Td (ABC) Tj ET"}, true},
		"a typed note":    {page{entries: "/Annots[<</Subtype/FreeText/Rect[40 45 140 65]>>]"}, true},
		"a table's rules": {page{content: "40 50 100 20 re 40 70 100 20 re S 90 50 m 90 90 l S"}, false},
		"a bullet":        {page{content: "40 50 " + glyph}, false},
		"a link":          {page{entries: "/Annots[<</Subtype/Link/Rect[40 45 140 65]>>]"}, false},
	} {
		source := sourceOf(t, page{hello + c.content, c.entries})
		assert.Equal(t, "Hello world", textOf(source.Words), name)
		require.Equal(t, c.needsOCR, !source.Complete, name)
		if c.needsOCR {
			require.Len(t, source.Regions, 1, name)
			assert.True(t, image.Pt(45, 200-54).Mul(int(source.DPI[0])).Div(72).In(source.Regions[0]), name)
			assert.False(t, source.Regions[0].Overlaps(boundsOf(source.Words[0].Box)), name)
		}
	}
}

func TestAnEarlierOCRStandsOnlyIfItCoversTheInk(t *testing.T) {
	const text = "as read before"
	source := sourceOf(t, page{content: stripes + invisible(text, 50)})
	assert.True(t, source.Complete)
	assert.Equal(t, text, textOf(source.Words))
	for _, layer := range []string{invisible("as", 50), invisible(text, 120)} {
		source = sourceOf(t, page{content: stripes + layer})
		assert.False(t, source.Complete)
		assert.Empty(t, source.Words)
	}
}

func TestOptions(t *testing.T) {
	file := build(page{content: hello}, page{})
	forced := sources(t, file, pdf.Options{ForceOCR: true, TextOnly: true})[0]
	assert.True(t, !forced.Complete && forced.Words == nil && forced.Regions == nil && !inkOf(forced.Image).Empty())
	drawn, undrawn := sources(t, file, pdf.Options{}), sources(t, file, pdf.Options{TextOnly: true})
	assert.Equal(t, drawn[0].Image.Bounds(), undrawn[0].Image)
	assert.Equal(t, drawn[0].Words, undrawn[0].Words)
	assert.True(t, undrawn[1].Complete, "a blank page")
}

func encrypted(t *testing.T) []byte {
	data, err := os.ReadFile("testdata/encrypted.pdf")
	require.NoError(t, err)
	return data
}

func TestPasswords(t *testing.T) {
	for _, wrong := range []string{"", "sesame"} {
		_, err := open(t, encrypted(t), pdf.Options{Password: wrong})
		assert.ErrorIs(t, err, pdf.ErrPassword)
	}
	for _, right := range []string{"sésame", "owner"} {
		assert.Equal(t, "Second secret", textOf(sources(t, encrypted(t), pdf.Options{Password: right})[1].Words))
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole := build(page{content: hello}, page{content: hello})
	for message, data := range map[string][]byte{
		"is empty": nil, "not a PDF": []byte("hello"), "is cut off": whole[:len(whole)/2], "is damaged": []byte("%PDF-1.4\n%%EOF"),
	} {
		_, err := open(t, data, pdf.Options{})
		assert.ErrorContains(t, err, message)
	}
	file, err := open(t, bytes.Replace(whole, []byte("Kids[5 0 R"), []byte("Kids[9 0 R"), 1), pdf.Options{})
	require.NoError(t, err)
	assert.ErrorContains(t, file.Page(t.Context(), 1).Err, "not in the file")
	assert.Equal(t, "Hello world", textOf(file.Page(t.Context(), 2).Words))

	file, err = open(t, bytes.Replace(build(page{content: "300 0 0 200 0 0 cm /I Do"}), []byte("/ColorSpace/DeviceGray"), []byte("/Filter/DCTDecode     "), 1), pdf.Options{})
	require.NoError(t, err)
	assert.ErrorContains(t, file.Page(t.Context(), 1).Err, "image cannot be decoded")
}

func TestAPageBeyondTheLimitsFailsAlone(t *testing.T) {
	limited := pdf.NewEngine(pdf.Config{MemoryLimit: 128 << 20, Timeout: 2 * time.Second})
	defer func() { assert.NoError(t, limited.Close()) }()
	slow := page{strings.Repeat("q 1500 0 0 1500 0 0 cm /I Do Q\n", 20000), "/MediaBox[0 0 1500 1500]"}
	data := build(slow, page{hello, "/MediaBox[0 0 4000 4000]"}, page{content: hello})
	file, err := limited.Open(t.Context(), bytes.NewReader(data), int64(len(data)), pdf.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	assert.EqualError(t, file.Page(t.Context(), 1).Err, "it takes longer than the limit of 2s")
	assert.EqualError(t, file.Page(t.Context(), 2).Err, "it needs more than the limit of 128 MiB of memory")
	assert.Equal(t, "Hello world", textOf(file.Page(t.Context(), 3).Words))

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	assert.ErrorIs(t, file.Page(ctx, 1).Err, context.Canceled)
}

func TestPagesComeFromAFileOfAnyLength(t *testing.T) {
	var pages []page
	for number := range 6 { // which makes PDFium start afresh
		pages = append(pages, page{content: fmt.Sprintf("%s BT /F 12 Tf 40 150 Td (%d) Tj ET", strings.Repeat(" ", 2<<20), number)})
	}
	for number, source := range sources(t, build(pages...), pdf.Options{TextOnly: true}) {
		assert.Equal(t, fmt.Sprint(number), textOf(source.Words))
	}
}
