package vision_test

import (
	"image"
	"image/draw"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/core/vision/internal/raster"
	"github.com/pir/pir/internal/modeltest"
)

var tight = vision.OCROptions{UnclipRatio: 0.3}

func textOf(lines []vision.Line) string { return (&vision.Result{Lines: lines}).String() }

func TestWordsLieOnTheirInk(t *testing.T) {
	sheet := page(t, image.Pt(20, 14))
	lines, err := sampleOCR(t, nil).Read(t.Context(), sheet, tight)
	require.NoError(t, err)
	require.Len(t, lines, 1)
	blanked := image.NewRGBA(sheet.Bounds())
	draw.Draw(blanked, blanked.Rect, sheet, image.Point{}, draw.Src)
	var texts []string
	for _, word := range lines[0].Words {
		box := image.Rect(word.Box[0][0], word.Box[0][1], word.Box[2][0], word.Box[2][1])
		ink := sheet.Content(box.Inset(-3), 100)
		assert.InDelta(t, ink.Min.X, box.Min.X, 3, word.Text)
		assert.InDelta(t, ink.Max.X, box.Max.X, 3, word.Text)
		draw.Draw(blanked, box.Inset(-3), image.NewUniform(sheet.At(0, 0)), image.Point{}, draw.Src)
		texts = append(texts, word.Text)
	}
	assert.Equal(t, strings.Fields(hello), texts)
	assert.Empty(t, raster.From(blanked).Content(blanked.Rect, 100), "ink is left outside the words")
}

func TestALongLineIsReadInPieces(t *testing.T) {
	const times, step = 12, 490
	line, sheet := decodeFile(t, sample+"hello.png"), image.NewRGBA(image.Rect(0, 0, times*step+64, 64))
	draw.Draw(sheet, sheet.Rect, image.NewUniform(line.At(0, 0)), image.Point{}, draw.Src)
	for i := range times {
		draw.Draw(sheet, line.Bounds().Add(image.Pt(20+i*step, 8)), line, image.Pt(5, 0), draw.Src)
	}
	lines, err := sampleOCR(t, nil).Read(t.Context(), sheet, tight)
	require.NoError(t, err)
	require.Len(t, lines, 1)
	assert.Equal(t, times, strings.Count(lines[0].Text, "Hello "))
	assert.Len(t, lines[0].Words, times*len(strings.Fields(hello)))
}

func TestStagesGiveWhatReadPageDoes(t *testing.T) {
	ocr, sheet := sampleOCR(t, nil), page(t, image.Pt(20, 14), image.Pt(300, 110), image.Pt(660, 10))
	worker := func() *vision.Scan {
		scan, err := ocr.Scan(sheet, tight)
		require.NoError(t, err)
		return scan
	}
	scores, err := worker().Detect(t.Context(), 0, 0)
	require.NoError(t, err)
	staged, err := worker().Find(t.Context(), [][]byte{scores})
	require.NoError(t, err)
	for i, line := range staged.Lines {
		staged.Lines[i], err = worker().Recognize(t.Context(), line)
		require.NoError(t, err)
	}
	worker().Finish(staged)
	whole, err := ocr.ReadPage(t.Context(), sheet, tight)
	require.NoError(t, err)
	assert.Len(t, whole.Lines, 3)
	assert.Equal(t, whole, staged)

	_, err = worker().Detect(t.Context(), 1, 0)
	assert.ErrorContains(t, err, "no tile 1")
	_, err = worker().Find(t.Context(), [][]byte{scores[1:]})
	assert.ErrorContains(t, err, "the map of tile 0")
	_, err = worker().Recognize(t.Context(), vision.Line{Box: [4][2]int{{0, 0}, {1 << 20, 0}, {1 << 20, 9}, {0, 9}}})
	assert.ErrorContains(t, err, "not on the image")
}

func TestALineIsTurnedOnlyIfItReadsBetter(t *testing.T) {
	alwaysTurn, err := describe(answering(floats([]float32{0, 1}, 1, 2)), "", vision.Options{Task: vision.Classify})
	require.NoError(t, err)
	sheet := page(t, image.Pt(20, 14), image.Pt(20, 74))
	over := page(t, image.Pt(700, 10)).Orient(raster.HalfTurn)
	copy(sheet.Pix[130*3*sheet.Width:], over.Pix[130*3*sheet.Width:])
	lines, err := sampleOCR(t, alwaysTurn).Read(t.Context(), sheet, tight)
	require.NoError(t, err)
	assert.Equal(t, hello+"\n"+hello+"\n"+hello, textOf(lines))
}

func TestThePageClassifierDecides(t *testing.T) {
	classifier, err := describe(answering(floats([]float32{0, 0, 1, 0}, 1, 4)), "", vision.Options{Task: vision.Classify})
	require.NoError(t, err)
	ocr, err := sampleOCR(t, nil).WithOrientation(classifier)
	require.NoError(t, err)
	read, err := ocr.ReadPage(t.Context(), page(t, image.Pt(20, 14)), tight)
	require.NoError(t, err)
	assert.Equal(t, 180, read.Turn)
	assert.NotEqual(t, hello, textOf(read.Lines))

	twoClasses, err := describe(answering(zeros(1, 2)), "", vision.Options{Task: vision.Classify})
	require.NoError(t, err)
	_, err = ocr.WithOrientation(twoClasses)
	assert.ErrorContains(t, err, "has 2 classes, want 4")
}

func TestAFaxIsReadWithSquarePixels(t *testing.T) {
	sheet, options := page(t, image.Pt(300, 110)), tight
	options.PixelAspect = 2
	read, err := sampleOCR(t, nil).ReadPage(t.Context(), sheet.Resize(sheet.Width, sheet.Height/2, raster.Area), options)
	require.NoError(t, err)
	require.Equal(t, hello, textOf(read.Lines))
	assert.Equal(t, sheet.Height/2, read.Height)
	assert.InDelta(t, 55, read.Lines[0].Words[0].Box[0][1], 6)
}

func row(x, y int, texts ...string) (words []vision.Word) {
	for _, text := range texts {
		right := x + 10*len([]rune(text))
		words = append(words, vision.Word{Text: text, Score: 1, Box: [4][2]int{{x, y}, {right, y}, {right, y + 20}, {x, y + 20}}})
		x = right + 6
	}
	return words
}

func TestALineAcrossANarrowGutterIsCut(t *testing.T) {
	var words []vision.Word
	for i := range 4 {
		words = append(append(words, row(0, 24*i, "left", "column", "goes", "on")...), row(194, 24*i, "right", "column", "goes", "on")...)
	}
	read := vision.PageOfWords(image.Pt(400, 100), words)
	assert.Equal(t, strings.Repeat("left column goes on\n", 4)+strings.Repeat("right column goes on\n", 4), textOf(read.Lines)+"\n")
	assert.Equal(t, [4][2]int{{194, 0}, {382, 0}, {382, 20}, {194, 20}}, read.Lines[4].Box)
}

func TestRightToLeftRowsStartAtTheRight(t *testing.T) {
	read := vision.PageOfWords(image.Pt(400, 100), append(row(0, 0, "25", "رقم"), row(200, 0, "كبير", "باب")...))
	assert.Equal(t, "باب كبير\nرقم 25", textOf(read.Lines))
}

func trainedOCR(t *testing.T) *vision.OCR {
	trained := func(name string) *vision.Predictor {
		return load(t, modeltest.Shared(t, "../trained/"+name), vision.Options{})
	}
	ocr, err := vision.NewOCR(trained("PP-OCRv6_small_det"), trained("PP-OCRv6_small_rec"), nil)
	require.NoError(t, err)
	return ocr
}

func TestRealModelsReadPagesAsTheyCome(t *testing.T) {
	ocr := trainedOCR(t)
	for name, want := range map[string]struct {
		turn     int
		skew     float64
		vertical bool
	}{
		"turned-page/turned-90.png": {turn: 270}, "turned-page/turned-180.png": {turn: 180}, "turned-page/turned-270.png": {turn: 90},
		"skewed-rows/down5.png": {skew: 5}, "skewed-rows/up3.png": {skew: -3},
		"vertical-order/page.png": {vertical: true}, "leaning-column/leans-right.png": {skew: 3, vertical: true},
		"long-screenshot/page.png": {},
	} {
		t.Run(name, func(t *testing.T) {
			path := modeltest.Shared(t, "../faults/pages/"+name)
			expected, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expected.txt"))
			require.NoError(t, err)
			read, err := ocr.ReadPage(t.Context(), decodeFile(t, path), vision.OCROptions{})
			require.NoError(t, err)
			require.Equal(t, string(expected), textOf(read.Lines)+"\n")
			assert.Equal(t, want.turn, read.Turn)
			assert.InDelta(t, want.skew, read.Skew, 1)
			assert.Equal(t, want.vertical, read.Lines[0].Vertical)
		})
	}
}

func TestThereIsNoCapOnBoxes(t *testing.T) {
	const across, side = 40, 8
	values := make([]float32, across*side*across*side)
	for i := range values {
		if i%side < 5 && i/(across*side)%side < 5 {
			values[i] = 1
		}
	}
	const yml = "PreProcess: {transform_ops: [DecodeImage: {}]}\nPostProcess: {name: DBPostProcess, max_candidates: 10}"
	result := predict(t, answering(floats(values, 1, 1, across*side, across*side)), yml, vision.Options{}, plain(across*side, across*side))
	assert.Len(t, result.Lines, across*across)
}
