package vision_test

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/core/vision/internal/raster"
)

const hello = "Hello from Paddle, in pure Go!"

// sampleOCR joins the sample recognizer to a detector that takes whatever is dark for text.
func sampleOCR(t *testing.T, classifier *vision.Predictor) *vision.OCR {
	ocr, err := vision.NewOCR(load(t, "testdata/detector/model.pir", vision.Options{Task: vision.FindText}), load(t, sample+"reader", vision.Options{}), classifier)
	require.NoError(t, err)
	return ocr
}

// page puts the sample line at each of the places.
func page(t *testing.T, places ...image.Point) *raster.Image {
	line, sheet := decodeFile(t, sample+"hello.png"), image.NewRGBA(image.Rect(0, 0, 1280, 192))
	draw.Draw(sheet, sheet.Rect, image.NewUniform(line.At(0, 0)), image.Point{}, draw.Src)
	for _, place := range places {
		draw.Draw(sheet, line.Bounds().Add(place), line, image.Point{}, draw.Src)
	}
	return raster.From(sheet)
}

func TestOCRReadsInOrderForManyCallers(t *testing.T) {
	ocr, img := sampleOCR(t, nil), page(t, image.Pt(660, 10), image.Pt(20, 14), image.Pt(300, 110))
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() {
			lines, err := ocr.Read(t.Context(), img, vision.OCROptions{UnclipRatio: 0.3})
			if assert.NoError(t, err) && assert.Len(t, lines, 3) {
				for i, left := range []int{20, 660, 300} {
					assert.Equal(t, hello, lines[i].Text)
					assert.InDelta(t, left, lines[i].Box[0][0], 30)
				}
			}
		})
	}
	callers.Wait()
}

func TestOCROptionsHoldForOneCall(t *testing.T) {
	ocr, img := sampleOCR(t, nil), page(t, image.Pt(20, 14))
	read := func(options vision.OCROptions) string {
		options.UnclipRatio = 0.3
		lines, err := ocr.Read(t.Context(), img, options)
		require.NoError(t, err)
		return (&vision.Result{Lines: lines}).String()
	}
	assert.Equal(t, "***** **** ******* ** **** ***", read(vision.OCROptions{Dictionary: slices.Repeat([]string{"*"}, 94)}))
	assert.Empty(t, read(vision.OCROptions{MinScore: 1}))
	assert.Empty(t, read(vision.OCROptions{Threshold: 1}))
	assert.Equal(t, hello, read(vision.OCROptions{}))
}

func TestOCRTellsItsProgress(t *testing.T) {
	var steps [][2]int
	options := vision.OCROptions{UnclipRatio: 0.3, Progress: func(read, found int) { steps = append(steps, [2]int{read, found}) }}
	_, err := sampleOCR(t, nil).Read(t.Context(), page(t, image.Pt(20, 14), image.Pt(300, 110)), options)
	require.NoError(t, err)
	assert.Equal(t, [][2]int{{0, 2}, {1, 2}, {2, 2}}, steps)
}

func TestOCRFails(t *testing.T) {
	ocr, img := sampleOCR(t, nil), page(t, image.Pt(20, 14))
	for message, options := range map[string]vision.OCROptions{
		"the dictionary has 3 entries": {Dictionary: strings.Fields("a b c")},
		"the box threshold is 2":       {BoxThreshold: 2},
		"the unclip ratio is -1":       {UnclipRatio: -1},
		"a size is -5":                 {MaxSide: -5},
	} {
		_, err := ocr.Read(t.Context(), img, options)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, err, ocr.Check(options))
	}
	_, err := ocr.Read(t.Context(), image.NewGray(image.Rectangle{}), vision.OCROptions{})
	assert.ErrorContains(t, err, "an image of 0x0")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = ocr.Read(cancelled, img, vision.OCROptions{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestOCRReportsTheRecognizersFailure(t *testing.T) {
	model, err := core.Load(sample + "reader")
	require.NoError(t, err)
	session, err := core.NewSession(model, core.Options{})
	require.NoError(t, err)
	reader, err := vision.New(session, nil, "", vision.Options{Task: vision.ReadText, Labels: make([]string, 94)})
	require.NoError(t, err)
	ocr, err := vision.NewOCR(load(t, "testdata/detector/model.pir", vision.Options{Task: vision.FindText}), reader, nil)
	require.NoError(t, err)
	require.NoError(t, session.Close())
	_, err = ocr.Read(t.Context(), page(t, image.Pt(20, 14)), vision.OCROptions{})
	assert.ErrorIs(t, err, core.ErrClosed)

	_, err = vision.NewOCR(reader, reader, nil)
	assert.ErrorContains(t, err, "task is read-text, want find-text")
}
