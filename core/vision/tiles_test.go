package vision

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision/internal/raster"
)

func TestTilesCoverAnImageWithinTheirBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []image.Point{{32, 32}, {1248, 1760}, {4000, 3008}, {32, 2_000_000}, {2_000_000, 32}, {8192, 8192}}
	for range 50 {
		sizes = append(sizes, image.Pt(1+random.IntN(250), 1+random.IntN(250)).Mul(textStride))
	}
	for _, size := range sizes {
		region, area := image.Rectangle{Max: size}, 0
		cells := divide(region)
		for i, cell := range cells {
			seen := cell.Inset(-tileMargin).Intersect(region)
			require.LessOrEqual(t, seen.Dx()*seen.Dy(), tilePixels, size)
			require.Equal(t, toStride(seen), seen)
			for _, other := range cells[:i] {
				require.False(t, cell.Overlaps(other))
			}
			area += cell.Dx() * cell.Dy()
		}
		require.Equal(t, size.X*size.Y, area)
		require.Equal(t, size.X*size.Y <= tilePixels, len(cells) == 1, size)
	}
}

func TestTilesLeaveOutOnlyWhatIsBlank(t *testing.T) {
	sheet := raster.New(1024, 1024)
	assert.Empty(t, cutTiles(sheet, []image.Rectangle{sheet.Bounds()}, false))
	sheet.Pixel(300, 500)[2] = blankContrast + 1
	tiles := cutTiles(sheet, []image.Rectangle{sheet.Bounds()}, false)
	assert.Equal(t, []tile{{image.Rect(256, 448, 352, 544), image.Rect(256, 448, 352, 544)}}, tiles)
}

func TestTwoTilesHalveAllButASmallImage(t *testing.T) {
	for size, want := range map[image.Point][]image.Rectangle{
		{640, 640}:   {image.Rect(0, 0, 640, 640)},
		{1248, 1760}: {image.Rect(0, 0, 1248, 896), image.Rect(0, 896, 1248, 1760)},
		{1280, 736}:  {image.Rect(0, 0, 640, 736), image.Rect(640, 0, 1280, 736)},
	} {
		sheet := raster.New(size.X, size.Y)
		for y := range size.Y {
			sheet.Pixel(0, y)[0], sheet.Pixel(size.X-1, y)[0], sheet.Pixel(size.X/2, y)[0] = 255, 255, 255
		}
		var kept []image.Rectangle
		for _, tile := range cutTiles(sheet, []image.Rectangle{sheet.Bounds()}, true) {
			kept = append(kept, tile.kept)
		}
		assert.Equal(t, want, kept)
	}
}

func TestSpliceNeitherLosesNorDoublesAGlyphAtTheSeam(t *testing.T) {
	at := func(text string, first float64) (read glyphs) {
		for i, r := range text {
			read = append(read, glyph{text: string(r), at: first + 20*float64(i)})
		}
		return read
	}
	for _, shift := range []float64{-8, 0, 8} {
		assert.Equal(t, "see a bee", splice(at("see a b", 10), at("e a bee", 50+shift), 90-shift/2, 48).text())
	}
	assert.Equal(t, "abc", splice(at("a", 10), at("bc", 500), 300, 48).text())
}
