package dash_test

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision/internal/dash"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

func box(r image.Rectangle) outline.Box {
	return outline.FromCorners([4][2]int{{r.Min.X, r.Min.Y}, {r.Max.X, r.Min.Y}, {r.Max.X, r.Max.Y}, {r.Min.X, r.Max.Y}})
}

// table has two rows of two cells, 24 pixels high, of which the last has not been read. Its middle is at 230, 82.
var table = []outline.Box{box(image.Rect(20, 30, 80, 54)), box(image.Rect(200, 30, 260, 54)), box(image.Rect(20, 70, 80, 94))}

func paint(paper, ink uint8, marks ...image.Rectangle) *raster.Image {
	page := image.NewGray(image.Rect(0, 0, 400, 120))
	draw.Draw(page, page.Rect, image.NewUniform(color.Gray{paper}), image.Point{}, draw.Src)
	for _, mark := range marks {
		draw.Draw(page, mark, image.NewUniform(color.Gray{ink}), image.Point{}, draw.Src)
	}
	return raster.From(page)
}

var hyphen = image.Rect(227, 82, 234, 84)

func TestALoneDashIsFound(t *testing.T) {
	for name, page := range map[string]*raster.Image{
		"a hyphen":      paint(255, 0, hyphen),
		"an em dash":    paint(255, 0, image.Rect(221, 82, 240, 83)),
		"white on dark": paint(40, 250, hyphen),
		"between rules": paint(255, 0, hyphen, image.Rect(0, 62, 400, 63), image.Rect(0, 101, 400, 102), image.Rect(240, 0, 242, 120)),
	} {
		found := dash.Find(page, table, 0)
		require.Len(t, found, 1, name)
		assert.InDelta(t, 230.5, found[0].Box.Centre().X, 1, name)
		assert.InDelta(t, 82, found[0].Box.Centre().Y, 1, name)
	}
}

func TestOtherMarksAreNot(t *testing.T) {
	for name, marks := range map[string][]image.Rectangle{
		"a speck":           {image.Rect(228, 81, 231, 84)},
		"an underscore":     {hyphen.Add(image.Pt(0, 9))},
		"a line to fill in": {image.Rect(200, 82, 260, 84)},
		"a dashed line":     {hyphen.Sub(image.Pt(12, 0)), hyphen, hyphen.Add(image.Pt(12, 0))},
		"an equals sign":    {hyphen.Sub(image.Pt(0, 3)), hyphen.Add(image.Pt(0, 2))},
		"an axis's tick":    {hyphen, image.Rect(234, 0, 236, 120)},
		"a minus sign":      {hyphen, image.Rect(238, 77, 244, 88)},
		"in no column":      {hyphen.Sub(image.Pt(90, 0))},
	} {
		assert.Empty(t, dash.Find(paint(255, 0, marks...), table, 0), name)
	}
	assert.Empty(t, dash.Find(paint(255, 0, hyphen), table[1:], 0), "no row has several cells")
}
