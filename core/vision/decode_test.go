package vision_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/core/vision/internal/raster"
)

func TestAlphaIsDroppedUnlessThePictureWouldVanish(t *testing.T) {
	for name, c := range map[string]struct {
		ink, ground color.NRGBA
		want        []uint8
	}{
		"black on nothing":  {color.NRGBA{0, 0, 0, 255}, color.NRGBA{}, []uint8{0, 0, 0, 255, 255, 255}},
		"white on nothing":  {color.NRGBA{255, 255, 255, 255}, color.NRGBA{255, 255, 255, 0}, []uint8{255, 255, 255, 0, 0, 0}},
		"legible as stored": {color.NRGBA{250, 240, 230, 128}, color.NRGBA{1, 2, 3, 0}, []uint8{250, 240, 230, 1, 2, 3}},
	} {
		img := image.NewPaletted(image.Rect(5, 5, 7, 6), color.Palette{c.ink, c.ground})
		img.Pix[1] = 1
		assert.Equal(t, c.want, raster.From(img).Pix, name)
	}
}

func TestDecodeRefuses(t *testing.T) {
	huge, err := os.ReadFile("testdata/rgb.bmp")
	require.NoError(t, err)
	binary.LittleEndian.PutUint64(huge[18:], 20000<<32|30000)
	whole, err := os.ReadFile("testdata/grey.png")
	require.NoError(t, err)
	for message, file := range map[string][]byte{
		"30000x20000 is outside the limits":       huge,
		"the PNG is cut off":                      whole[:len(whole)/2],
		"not a JPEG, PNG, WebP, GIF, BMP or TIFF": []byte("%PDF-1.7"),
	} {
		_, err := vision.Decode(bytes.NewReader(file))
		assert.ErrorContains(t, err, message)
	}
}

func TestDecodeSurvivesDamagedTags(t *testing.T) {
	for _, name := range []string{"exif6.jpg", "rgb.tiff"} {
		file, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		for at := range 100 {
			damaged := slices.Clone(file)
			damaged[at] ^= 0xff
			assert.NotPanics(t, func() { _, _ = vision.Decode(bytes.NewReader(damaged)) }, "%s at %d", name, at)
		}
	}
}

// asWindowsSaves returns a text as it is, and as Notepad and PowerShell write it.
func asWindowsSaves(t *testing.T, text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	return []string{text, "\ufeff" + crlf, wide}
}

func TestReadLabels(t *testing.T) {
	for _, text := range asWindowsSaves(t, "a \t\n\u3000\n字\n  \n\n") {
		labels, err := vision.ReadLabels(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "\u3000", "字", " "}, labels)
	}
	_, err := vision.ReadLabels(strings.NewReader("\xd7\xd6\n"))
	assert.ErrorContains(t, err, "save it as UTF-8")
}

func TestTextOnNothingShowsWhateverLiesBesideIt(t *testing.T) {
	banner, first, second := image.Rect(0, 0, 180, 15), image.Rect(10, 20, 12, 30), image.Rect(30, 20, 32, 30)
	for _, inks := range [][2]color.Gray{{{0}, {0}}, {{255}, {255}}, {{0}, {255}}} {
		img := image.NewNRGBA(image.Rect(0, 0, 200, 40))
		draw.Draw(img, banner, image.White, image.Point{}, draw.Src)
		draw.Draw(img, first, image.NewUniform(inks[0]), image.Point{}, draw.Src)
		draw.Draw(img, second, image.NewUniform(inks[1]), image.Point{}, draw.Src)
		flat := raster.From(img)
		for _, stroke := range []image.Rectangle{first, second} {
			ink, ground := flat.Pixel(stroke.Min.X, stroke.Min.Y)[0], flat.Pixel(stroke.Max.X, stroke.Min.Y)[0]
			assert.Greater(t, max(ink, ground)-min(ink, ground), uint8(0x60), inks)
		}
	}
}
