package document_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/draw"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

const sampleLine = "Hello from Paddle, in pure Go!\n"

// sampleReader joins the sample recognizer to a detector that takes whatever is dark for text.
func sampleReader(t *testing.T) document.Reader {
	detector, err := vision.Load("../vision/testdata/detector/model.pir", vision.Options{Task: vision.FindText})
	require.NoError(t, err)
	recognizer, err := vision.Load("../../examples/sample/reader", vision.Options{})
	require.NoError(t, err)
	ocr, err := vision.NewOCR(detector, recognizer, nil)
	require.NoError(t, err)
	return document.Reader{OCR: ocr, Options: vision.OCROptions{UnclipRatio: 0.3}}
}

// sampleSheet shows the sample line a number of times, 64 pixels apart.
func sampleSheet(t *testing.T, lines int) image.Image {
	data, err := os.ReadFile("../../examples/sample/hello.png")
	require.NoError(t, err)
	line, err := vision.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	sheet := image.NewRGBA(image.Rect(0, 0, 576, 160))
	draw.Draw(sheet, sheet.Rect, image.NewUniform(line.At(0, 0)), image.Point{}, draw.Src)
	for i := range lines {
		draw.Draw(sheet, line.Bounds().Add(image.Pt(20, 14+64*i)), line, image.Point{}, draw.Src)
	}
	return sheet
}

func TestOwnTextComesOnceAndOCRReadsTheRest(t *testing.T) {
	reader, source := sampleReader(t), document.Source{Image: sampleSheet(t, 2)}
	scanned, err := reader.Read(t.Context(), source)
	require.NoError(t, err)
	require.Equal(t, sampleLine+sampleLine, scanned.Text())
	own := slices.Clone(scanned.Lines[1].Words)
	for i := range own {
		own[i].Text = strings.ToUpper(own[i].Text)
	}
	for want, change := range map[string]func(*document.Source){
		sampleLine + strings.ToUpper(sampleLine):         func(s *document.Source) { s.Words = own },
		sampleLine + "HELLO FROM PADDLE,\nin pure Go!\n": func(s *document.Source) { s.Words = own[:3] },
		"HELLO\n": func(s *document.Source) { s.Words, s.Complete = own[:1], true },
		sampleLine + "GO!\n": func(s *document.Source) {
			s.Words, s.Regions = own[5:], []image.Rectangle{image.Rect(0, 0, 576, 48)}
		},
	} {
		changed := source
		change(&changed)
		page, err := reader.Read(t.Context(), changed)
		require.NoError(t, err)
		assert.Equal(t, want, page.Text())
	}
}

func TestReadAllKeepsItsOrderAndLooksOnePageAhead(t *testing.T) {
	damaged := errors.New("damaged")
	sources := []document.Source{{Image: sampleSheet(t, 1)}, {Err: damaged}, {Image: sampleSheet(t, 0)}, {Image: sampleSheet(t, 2)}}
	for _, workers := range []int{1, 2} {
		reader, taken := sampleReader(t), 0
		reader.Options.Workers = workers
		var texts []string
		var failures []error
		for page, err := range reader.ReadAll(t.Context(), func(yield func(document.Source) bool) {
			for taken < len(sources) {
				if taken++; !yield(sources[taken-1]) {
					return
				}
			}
		}) {
			texts, failures = append(texts, page.Text()), append(failures, err)
			assert.LessOrEqual(t, taken, len(texts)+1)
		}
		assert.Equal(t, []string{sampleLine, "", "", sampleLine + sampleLine}, texts)
		assert.Equal(t, []error{nil, damaged, nil, nil}, failures)
	}
}

func TestHOCRKeepsTextAsText(t *testing.T) {
	word := func(text string, left int) vision.Word {
		return vision.Word{Text: text, Score: 0.9, Box: [4][2]int{{left, 5}, {left + 20, 5}, {left + 20, 25}, {left, 25}}}
	}
	page := &document.Page{Source: document.Source{File: "a\"; <b>\x01.png", Number: 3}}
	page.Page = *vision.PageOfWords(image.Pt(200, 50), []vision.Word{word("<i>&", 0), word("中", 30), word("文", 50)})
	var out bytes.Buffer
	w := document.NewHOCRWriter(&out)
	require.NoError(t, w.Add(page))
	require.NoError(t, w.Close())

	var text string
	var titles []string
	for decoder := xml.NewDecoder(&out); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		if data, ok := token.(xml.CharData); ok {
			text += string(data)
		} else if element, ok := token.(xml.StartElement); ok && len(element.Attr) == 3 {
			titles = append(titles, element.Attr[0].Value+": "+element.Attr[2].Value)
		}
	}
	assert.Equal(t, "<i>& 中文", strings.TrimSpace(text))
	assert.Equal(t, []string{
		"ocr_page: bbox 0 0 200 50; ppageno 2; image \"a%22%3B <b>\ufffd.png\"", "ocr_carea: bbox 0 5 70 25", "ocr_par: bbox 0 5 70 25", "ocr_line: bbox 0 5 70 25",
		"ocrx_word: bbox 0 5 20 25; x_wconf 90", "ocrx_word: bbox 30 5 50 25; x_wconf 90", "ocrx_word: bbox 50 5 70 25; x_wconf 90",
	}, titles)
}
