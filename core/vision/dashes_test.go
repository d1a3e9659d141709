package vision_test

import (
	"image"
	"image/draw"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACellThatHoldsOnlyADashIsRead(t *testing.T) {
	cells := page(t, image.Pt(20, 14), image.Pt(660, 14), image.Pt(20, 110))
	sheet := image.NewRGBA(cells.Bounds())
	draw.Draw(sheet, sheet.Rect, cells, image.Point{}, draw.Src)
	ocr := sampleOCR(t, nil)
	lines, err := ocr.Read(t.Context(), sheet, tight)
	require.NoError(t, err)
	require.Len(t, lines, 3)
	middle := (lines[2].Box[0][1] + lines[2].Box[3][1]) / 2
	draw.Draw(sheet, image.Rect(800, middle, 808, middle+2), image.Black, image.Point{}, draw.Src)
	lines, err = ocr.Read(t.Context(), sheet, tight)
	require.NoError(t, err)
	require.Len(t, lines, 4)
	require.Equal(t, "-", lines[3].Text)
	require.InDelta(t, 800, lines[3].Words[0].Box[0][0], 2)
}
