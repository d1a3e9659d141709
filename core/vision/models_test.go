package vision_test

import (
	"cmp"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/core/vision/internal/raster"
	"github.com/pir/pir/internal/modeltest"
)

func load(t testing.TB, path string, options vision.Options) *vision.Predictor {
	predictor, err := vision.Load(path, options)
	require.NoError(t, err)
	return predictor
}

func decodeFile(t testing.TB, path string) image.Image {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	img, err := vision.Decode(file)
	require.NoError(t, err)
	return img
}

func mobileOCR(t testing.TB, classifier *vision.Predictor) *vision.OCR {
	detector, recognizer := load(t, modeltest.Shared(t, "pir-ppocrv5-mobile-det"), vision.Options{}), load(t, modeltest.Shared(t, "pir-ppocrv5-mobile-rec"), vision.Options{})
	ocr, err := vision.NewOCR(detector, recognizer, classifier)
	require.NoError(t, err)
	return ocr
}

// pages are the images that have the paddleocr package's reading beside them.
var pages = []string{"5ghz.jpg", "ocr-test.jpg", "table.jpg", "vsext.png"}

func TestRealModelsOCRAgreesWithPaddleOCR(t *testing.T) {
	ocr := mobileOCR(t, nil)
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			path := modeltest.Shared(t, "images/"+page)
			got, err := ocr.Read(t.Context(), decodeFile(t, path), vision.OCROptions{})
			require.NoError(t, err)
			want := officialLines(t, strings.TrimSuffix(path, filepath.Ext(path))+".ocr.tsv")
			want = slices.DeleteFunc(want, func(line vision.Line) bool { return line.Score <= 0.8 })
			for _, line := range want {
				assert.True(t, slices.ContainsFunc(got, func(ours vision.Line) bool { return sameLine(ours, line) }), "missed %v", line)
			}
		})
	}
}

func officialLines(t *testing.T, path string) (lines []vision.Line) {
	table, err := os.ReadFile(path)
	require.NoError(t, err)
	for row := range strings.Lines(string(table)) {
		line := vision.Line{Text: strings.TrimSpace(strings.SplitN(row, "\t", 3)[2])}
		b := &line.Box
		_, err := fmt.Sscanf(row, "%f\t%d,%d %d,%d %d,%d %d,%d", &line.Score, &b[0][0], &b[0][1], &b[1][0], &b[1][1], &b[2][0], &b[2][1], &b[3][0], &b[3][1])
		require.NoError(t, err)
		lines = append(lines, line)
	}
	return lines
}

// sameLine compares the text without its spaces, and wants an intersection over union of 0.85.
func sameLine(a, b vision.Line) bool {
	if strings.ReplaceAll(a.Text, " ", "") != strings.ReplaceAll(b.Text, " ", "") {
		return false
	}
	var bounds image.Rectangle
	for _, p := range slices.Concat(a.Box[:], b.Box[:]) {
		bounds = bounds.Union(image.Rect(p[0], p[1], p[0]+1, p[1]+1))
	}
	var both, either float64
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			inA, inB := covers(a.Box, x, y), covers(b.Box, x, y)
			both, either = both+inA*inB, either+max(inA, inB)
		}
	}
	return both/either >= 0.85
}

// covers returns 1 if the middle of a pixel is in the box, and otherwise 0.
func covers(box [4][2]int, x, y int) float64 {
	for i, from := range box {
		if to := box[(i+1)%4]; (to[0]-from[0])*(2*(y-from[1])+1) < (to[1]-from[1])*(2*(x-from[0])+1) {
			return 0
		}
	}
	return 1
}

func TestRealModelsOCRTurnsLines(t *testing.T) {
	ocr := mobileOCR(t, load(t, modeltest.Shared(t, "ppocr-cls-v2"), vision.Options{Task: vision.Classify}))
	upright := raster.From(decodeFile(t, modeltest.Shared(t, "images/5ghz.jpg")))
	for _, turn := range []raster.Orientation{raster.Upright, raster.HalfTurn, raster.TurnLeft, raster.TurnRight} {
		lines, err := ocr.Read(t.Context(), upright.Orient(turn), vision.OCROptions{})
		require.NoError(t, err)
		require.Len(t, lines, 1)
		assert.Equal(t, "5GHz频段流数多一倍", lines[0].Text, "orientation %d", turn)
	}
}

func TestRealModelsOCRWithoutTheirFiles(t *testing.T) {
	detector := load(t, modeltest.Shared(t, "ppocrv4-det"), vision.Options{Task: vision.FindText})
	ocr, err := vision.NewOCR(detector, load(t, modeltest.Shared(t, "ppocrv4-rec"), vision.Options{Task: vision.ReadText}), nil)
	require.NoError(t, err)
	keys, err := os.ReadFile(modeltest.Shared(t, "ppocrv4-rec/ppocr_keys_v1.txt"))
	require.NoError(t, err)
	dictionary, err := vision.ReadLabels(strings.NewReader(string(keys)))
	require.NoError(t, err)
	lines, err := ocr.Read(t.Context(), decodeFile(t, modeltest.Shared(t, "images/5ghz.jpg")), vision.OCROptions{Dictionary: dictionary})
	require.NoError(t, err)
	require.Len(t, lines, 1)
	assert.Equal(t, "5GHz频段流数多一倍", lines[0].Text)
}

func TestRealModelsBlazeFaceFindsTheFaces(t *testing.T) {
	result, err := load(t, modeltest.Shared(t, "blazeface"), vision.Options{}).Predict(t.Context(), decodeFile(t, modeltest.Shared(t, "images/faces.jpg")))
	require.NoError(t, err)
	require.Len(t, result.Objects, 14)
	rightmost := slices.MaxFunc(result.Objects, func(a, b vision.Object) int { return cmp.Compare(a.Box[0], b.Box[0]) })
	assert.Equal(t, "face", rightmost.Label)
	assert.InDeltaSlice(t, []float32{909, 161, 963, 226}, rightmost.Box[:], 3)
}

func TestRealModelsHumanSegFindsThePerson(t *testing.T) {
	img := decodeFile(t, modeltest.Shared(t, "images/portrait_heng.jpg"))
	result, err := load(t, modeltest.Shared(t, "humanseg-v2-portrait"), vision.Options{}).Predict(t.Context(), img)
	require.NoError(t, err)
	require.Equal(t, img.Bounds(), result.Mask.Rect)
	for place, class := range map[image.Point]uint8{{570, 110}: 1, {570, 400}: 1, {300, 700}: 1, {330, 300}: 0, {830, 300}: 0, {570, 30}: 0} {
		assert.Equal(t, class, result.Mask.GrayAt(place.X, place.Y).Y, place)
	}
}

func BenchmarkOCR(b *testing.B) {
	ocr := mobileOCR(b, nil)
	for b.Loop() {
		for _, page := range pages {
			_, err := ocr.Read(b.Context(), decodeFile(b, modeltest.Shared(b, "images/"+page)), vision.OCROptions{})
			require.NoError(b, err)
		}
	}
}
