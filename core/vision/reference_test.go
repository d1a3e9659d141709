package vision_test

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// reference returns what testdata/record.py recorded.
func reference(t *testing.T) map[string]*tensor.Tensor {
	data, err := os.ReadFile("testdata/reference.npz")
	require.NoError(t, err)
	arrays, err := tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	return arrays
}

func pixels(t *tensor.Tensor) *raster.Image {
	return &raster.Image{Width: t.Shape()[1], Height: t.Shape()[0], Pix: t.Bytes()}
}

func assertLevels(t *testing.T, want *tensor.Tensor, got *raster.Image, tolerance int, name string) {
	t.Helper()
	require.Equal(t, pixels(want).Bounds(), got.Bounds(), name)
	worst := 0
	for i, level := range want.Bytes() {
		worst = max(worst, int(max(level, got.Pix[i])-min(level, got.Pix[i])))
	}
	assert.LessOrEqual(t, worst, tolerance, name)
}

func TestResizeSamplesAsOpenCVAndPillowDo(t *testing.T) {
	arrays := reference(t)
	source := pixels(arrays["source"])
	for filter, tolerance := range map[raster.Filter]int{
		raster.Nearest: 0, raster.Linear: 0, raster.Cubic: 1, raster.Area: 1, raster.Lanczos: 1, raster.PillowLinear: 1, raster.PillowCubic: 1,
	} {
		for _, size := range []string{"smaller", "larger", "mixed"} {
			name := fmt.Sprint("resize ", filter, " ", size)
			want := arrays[name]
			assertLevels(t, want, source.Resize(want.Shape()[1], want.Shape()[0], filter), tolerance, name)
		}
	}
	assertLevels(t, arrays["scale"], source.Scale(0.63, 0.63, raster.Linear), 0, "scale")
}

func TestStraightenAsPaddleOCRDoes(t *testing.T) {
	arrays := reference(t)
	box := outline.Fit([]image.Point{{2, 1}, {22, 5}, {20, 15}, {0, 11}})
	assertLevels(t, arrays["strip"], pixels(arrays["source"]).Straighten(box), 1, "strip")
}

func TestTextBoxesAsPaddleOCRDraws(t *testing.T) {
	arrays := reference(t)
	model := answering(tensor.Must(arrays["scores"].Reshape(1, 1, 128, 192)))
	var got []int
	for _, line := range predict(t, model, "", vision.Options{Task: vision.FindText}, plain(384, 256)).Lines {
		for _, corner := range line.Box {
			got = append(got, corner[:]...)
		}
	}
	assert.Equal(t, arrays["boxes"].Ints(), got)
}

func TestDecodeAsOpenCVDoes(t *testing.T) {
	decoded := 0
	for name, want := range reference(t) {
		if file, ok := strings.CutPrefix(name, "decode "); ok {
			tolerance := 0
			if strings.HasSuffix(file, ".jpg") {
				tolerance = 3 // JPEG leaves the rounding of its cosine transform open
			}
			assertLevels(t, want, raster.From(decodeFile(t, "testdata/"+file)), tolerance, file)
			decoded++
		}
	}
	assert.Equal(t, 15, decoded)
}
