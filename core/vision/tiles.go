package vision

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

const (
	// tilePixels bounds the detector's memory, which is about 175 bytes for each pixel. A4 at 150 dpi is one tile.
	tilePixels = 2_400_000
	// partPixels is the bound for an image that needs several, and takes more memory itself.
	partPixels = 2_000_000
	// smallPixels is the size up to which a region is neither trimmed nor halved.
	smallPixels = 500_000
	// tileMargin is how far the detector sees past the part of a tile whose scores are kept.
	tileMargin = 2 * textStride
	// blankContrast is the range of levels within which a part of an image is blank.
	blankContrast = 10
)

// A tile is a part of the image at the detector's scale. The maps of tiles are joined before any box is drawn,
// so a line that crosses a seam is found once, and whole.
type tile struct{ seen, kept image.Rectangle }

// searchedSize raises the short side to one length, holds the long side to another unless that is 0, and rounds both to the stride.
func searchedSize(width, height float64, least, most int) image.Point {
	scale := func(factor float64) { width, height = math.Trunc(width*factor), math.Trunc(height*factor) }
	if short := min(width, height); short < float64(least) {
		scale(min(float64(least)/short, max(math.Sqrt(MaxPixels/(width*height)), 1)))
	}
	if long := max(width, height); most > 0 && long > float64(most) {
		scale(float64(most) / long)
	}
	// A sliver would grow past the limit of pixels when its short side is rounded up.
	nearest := func(side float64) int {
		return int(min(max(math.RoundToEven(side/textStride), 1)*textStride, MaxPixels/textStride))
	}
	return image.Pt(nearest(width), nearest(height))
}

// scaleRegions maps regions from one size to another. No regions stand for the whole image.
func scaleRegions(regions []image.Rectangle, from, to image.Point) (scaled []image.Rectangle) {
	if len(regions) == 0 {
		return []image.Rectangle{{Max: to}}
	}
	scale := func(p image.Point) image.Point {
		return image.Pt(int(float64(p.X)*float64(to.X)/float64(from.X)), int(float64(p.Y)*float64(to.Y)/float64(from.Y)))
	}
	for _, region := range regions {
		if region = region.Intersect(image.Rectangle{Max: from}); !region.Empty() {
			scaled = append(scaled, image.Rectangle{scale(region.Min), scale(region.Max)})
		}
	}
	return scaled
}

// cutTiles covers the regions of an image but for their blank margins, on which the detector would spend as long as on text.
func cutTiles(pixels *raster.Image, regions []image.Rectangle, halved bool) (tiles []tile) {
	for _, region := range joinRegions(regions, pixels.Bounds()) {
		region = trimBlank(pixels, region)
		cells := divide(region)
		if halved && len(cells) == 1 {
			cells = halve(region)
		}
		for _, kept := range cells {
			seen := trimBlank(pixels, kept.Inset(-tileMargin).Intersect(region))
			if kept = kept.Intersect(seen); !kept.Empty() {
				tiles = append(tiles, tile{seen, kept})
			}
		}
	}
	return tiles
}

// joinRegions gives each region a margin, and joins those that then overlap.
func joinRegions(regions []image.Rectangle, bounds image.Rectangle) (joined []image.Rectangle) {
	for _, region := range regions {
		region = toStride(region.Inset(-textStride / 2).Intersect(bounds))
		for i := slices.IndexFunc(joined, region.Overlaps); i >= 0; i = slices.IndexFunc(joined, region.Overlaps) {
			region = region.Union(joined[i])
			joined = slices.Delete(joined, i, i+1)
		}
		joined = append(joined, region)
	}
	return joined
}

func toStride(r image.Rectangle) image.Rectangle {
	return image.Rectangle{r.Min.Div(textStride).Mul(textStride), image.Pt(roundUp(r.Max.X, textStride), roundUp(r.Max.Y, textStride))}
}

// trimBlank leaves a small region as it is: there is little to save, and the detector's scores depend a little on all that it sees.
func trimBlank(pixels *raster.Image, region image.Rectangle) image.Rectangle {
	if region.Dx()*region.Dy() <= smallPixels {
		return region
	}
	content := pixels.Content(region, blankContrast)
	if content.Empty() {
		return image.Rectangle{}
	}
	return toStride(content.Inset(-textStride).Intersect(region))
}

// divide returns the grid that costs the fewest pixels, among those whose cells fit in a tile with their margins.
func divide(region image.Rectangle) (cells []image.Rectangle) {
	if region.Dx()*region.Dy() <= tilePixels && !region.Empty() {
		return []image.Rectangle{region}
	}
	part := func(side, parts int) (kept, seen int) {
		kept = roundUp((side+parts-1)/parts, textStride)
		return kept, kept + min(parts-1, 2)*tileMargin
	}
	var cell image.Point
	least := math.Inf(1)
	for columns := 1; columns <= region.Dx()/textStride; columns++ {
		width, seenWidth := part(region.Dx(), columns)
		for rows := max(region.Dy()/max(partPixels/seenWidth, 1), 1); rows <= region.Dy()/textStride; rows++ {
			if height, seenHeight := part(region.Dy(), rows); float64(seenWidth)*float64(seenHeight) <= partPixels {
				if cost := float64(region.Dx()+2*tileMargin*(columns-1)) * float64(region.Dy()+2*tileMargin*(rows-1)); cost < least {
					cell, least = image.Pt(width, height), cost
				}
				break
			}
		}
	}
	for y := region.Min.Y; y < region.Max.Y; y += cell.Y {
		for x := region.Min.X; x < region.Max.X; x += cell.X {
			cells = append(cells, image.Rect(x, y, x+cell.X, y+cell.Y).Intersect(region))
		}
	}
	return cells
}

// halve cuts a region across its longer side, unless it is small.
func halve(region image.Rectangle) []image.Rectangle {
	first, second := region, region
	switch {
	case region.Dx()*region.Dy() <= smallPixels:
		return []image.Rectangle{region}
	case region.Dx() > region.Dy():
		first.Max.X = region.Min.X + roundUp(region.Dx()/2, textStride)
		second.Min.X = first.Max.X
	default:
		first.Max.Y = region.Min.Y + roundUp(region.Dy()/2, textStride)
		second.Min.Y = first.Max.Y
	}
	return []image.Rectangle{first, second}
}

// keep returns a score for each pixel of the kept part. The map covers what was seen, at any resolution.
func (t tile) keep(scores outline.Scores) []byte {
	kept, size := t.kept.Sub(t.seen.Min), t.seen.Size()
	values := make([]byte, 0, kept.Dx()*kept.Dy())
	for y := kept.Min.Y; y < kept.Max.Y; y++ {
		row := scores.Values[y*scores.Height/size.Y*scores.Width:][:scores.Width]
		if scores.Width == size.X {
			values = append(values, row[kept.Min.X:kept.Max.X]...)
			continue
		}
		for x := kept.Min.X; x < kept.Max.X; x++ {
			values = append(values, row[x*scores.Width/size.X])
		}
	}
	return values
}

func joinTiles(size image.Point, tiles []tile, maps [][]byte) (outline.Scores, error) {
	scores := outline.Scores{Width: size.X, Height: size.Y, Values: make([]uint8, size.X*size.Y)}
	if len(maps) != len(tiles) {
		return scores, fmt.Errorf("there are %d maps for %d tiles", len(maps), len(tiles))
	}
	for i, t := range tiles {
		width := t.kept.Dx()
		if len(maps[i]) != width*t.kept.Dy() {
			return scores, fmt.Errorf("the map of tile %d has %d scores, want %d", i, len(maps[i]), width*t.kept.Dy())
		}
		for y := range t.kept.Dy() {
			copy(scores.Values[(t.kept.Min.Y+y)*size.X+t.kept.Min.X:], maps[i][y*width:][:width])
		}
	}
	return scores, nil
}
