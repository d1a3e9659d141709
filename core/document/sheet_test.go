package document

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/vision"
)

func TestASheetHasThePixelsThatOCRSaw(t *testing.T) {
	for _, c := range []struct {
		dpi  [2]float64
		told float64
		want image.Point
	}{
		{want: image.Pt(40, 40)},
		{dpi: [2]float64{200, 100}, want: image.Pt(40, 80)},
		{dpi: [2]float64{100, 200}, want: image.Pt(80, 40)},
		{dpi: [2]float64{204, 196}, want: image.Pt(40, 40)},
		{dpi: [2]float64{300, 1}, want: image.Pt(40, 40)},
		{dpi: [2]float64{200, 100}, told: 3, want: image.Pt(40, 120)},
	} {
		page := &Page{Source: Source{Image: image.NewGray(image.Rect(0, 0, 40, 40)), DPI: c.dpi}, Page: vision.Page{Width: 40, Height: 40}}
		s, _ := newSheet(page, Reader{Options: vision.OCROptions{PixelAspect: c.told}}.pixelAspect(page.Source))
		assert.Equal(t, c.want, s.image.Rect.Max, c)
	}
}
