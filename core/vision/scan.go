package vision

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// Scan is the reading of one image in stages, for a program that shares the work out:
//
//  1. [Scan.Detect] each of the [Scan.Tiles], and [Scan.Find] the lines in the results. [Scan.DetectAll] does both.
//  2. [Scan.Recognize] each line, or [Scan.RecognizeAll].
//  3. [Scan.Finish] the page.
//
// A Scan never changes, and the stages exchange plain data. So they may run side by side,
// or in other processes that have a Scan of the same image with the same options.
type Scan struct {
	ocr                    *OCR
	options                OCROptions
	detection, recognition *recipe
	// given is the size of the image, and pixels the image once its pixels are square.
	given  image.Point
	pixels *raster.Image
	// searched is the image at the detector's scale, with its tiles.
	searched func() (*raster.Image, []tile)
}

// Scan begins to read an image. If there are regions, text is sought only in and around them.
func (o *OCR) Scan(img image.Image, options OCROptions, regions ...image.Rectangle) (*Scan, error) {
	detection, recognition, err := o.recipes(options)
	if err != nil {
		return nil, err
	}
	pixels, err := toRaster(img)
	if err != nil {
		return nil, err
	}
	s := &Scan{ocr: o, options: options, detection: detection, recognition: recognition, given: pixels.Bounds().Max}
	aspect := cmp.Or(options.PixelAspect, 1)
	width, height := math.Round(float64(pixels.Width)*max(1/aspect, 1)), math.Round(float64(pixels.Height)*max(aspect, 1))
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	s.pixels = pixels.Resize(int(width), int(height), raster.Linear)
	size := searchedSize(width, height, cmp.Or(options.MinSide, defaultMinSide), options.MaxSide)
	s.searched = sync.OnceValues(func() (*raster.Image, []tile) {
		scaled := s.pixels.Resize(size.X, size.Y, raster.Linear)
		return scaled, cutTiles(scaled, scaleRegions(regions, s.given, size), options.TwoTiles)
	})
	return s, nil
}

// Tiles returns how many parts the image is searched in. A blank image may have none.
func (s *Scan) Tiles() int {
	_, tiles := s.searched()
	return len(tiles)
}

// FirstTurn returns the turn with which to search the page first: the orientation classifier's, or 0 without one.
func (s *Scan) FirstTurn(ctx context.Context) (int, error) {
	if s.ocr.pageClassifier == nil {
		return 0, nil
	}
	return s.classifyTurn(ctx)
}

// Detect runs the detector on a tile, counted from 0, and returns its map of scores. The turn is the page's, or [Scan.FirstTurn] while that is unknown.
func (s *Scan) Detect(ctx context.Context, index, turn int) ([]byte, error) {
	scaled, tiles := s.searched()
	if index < 0 || index >= len(tiles) {
		return nil, fmt.Errorf("there is no tile %d among %d", index, len(tiles))
	}
	t := tiles[index]
	f, err := s.detection.prepare(scaled.Crop(t.seen).Orient(undo(turn)))
	if err != nil {
		return nil, err
	}
	outputs, err := s.ocr.detector.run(ctx, s.detection, f)
	if err != nil {
		return nil, err
	}
	scores, err := textScores(outputs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", FindText, err)
	}
	return t.keep(scores.Turned(turn / 90)), nil
}

// Find joins the maps of all the tiles, and finds the page's turn and skew. The page has a box for each line,
// in no order. The few lines that had to be read to tell the turn already have their text.
func (s *Scan) Find(ctx context.Context, maps [][]byte) (*Page, error) {
	scaled, tiles := s.searched()
	scores, err := joinTiles(scaled.Bounds().Max, tiles, maps)
	if err != nil {
		return nil, err
	}
	size := s.pixels.Bounds().Max
	page := &Page{Width: size.X, Height: size.Y}
	page.Lines = s.detection.textBoxes(scores, float64(size.X)/float64(scores.Width), float64(size.Y)/float64(scores.Height), size)
	return page, s.orient(ctx, page)
}

// DetectAll runs [Scan.Detect] on one tile after another, which bounds the memory, and then [Scan.Find].
// It searches a page that proves to be turned again, since the detector misses short text that is not upright.
func (s *Scan) DetectAll(ctx context.Context) (page *Page, err error) {
	turn, err := s.FirstTurn(ctx)
	if err != nil {
		return nil, err
	}
	if page, err = s.detectAs(ctx, turn); err != nil || page.Turn == turn {
		return page, err
	}
	return s.detectAs(ctx, page.Turn)
}

func (s *Scan) detectAs(ctx context.Context, turn int) (page *Page, err error) {
	maps := make([][]byte, s.Tiles())
	for i := range maps {
		if maps[i], err = s.Detect(ctx, i, turn); err != nil {
			return nil, err
		}
	}
	if page, err = s.Find(ctx, maps); err != nil {
		return nil, err
	}
	return page, ctx.Err()
}

// RecognizeAll runs [Scan.Recognize] on the page's lines, in parallel, and stops at the first failure.
// Unless beside is nil, one of the workers calls that first: it may detect the next page.
func (s *Scan) RecognizeAll(ctx context.Context, page *Page, beside func()) error {
	advance := track(s.options.Progress, len(page.Lines))
	workers := cmp.Or(max(s.options.Workers, 0), runtime.GOMAXPROCS(0))
	return parallel.Tasks(ctx, workers, len(page.Lines), beside, func(i int) (err error) {
		if page.Lines[i], err = s.Recognize(ctx, page.Lines[i]); err == nil {
			advance()
		}
		return err
	})
}

// track reports that none of the lines has been read, and returns what reports one more.
func track(progress func(read, found int), found int) (advance func()) {
	if progress == nil {
		return func() {}
	}
	var lock sync.Mutex
	read := 0
	progress(read, found)
	return func() {
		lock.Lock()
		defer lock.Unlock()
		read++
		progress(read, found)
	}
}

// Finish adds the cells that hold only a dash, drops the lines that are empty or below the least score, and puts the rest in reading order.
func (s *Scan) Finish(page *Page) {
	page.Lines = slices.DeleteFunc(page.Lines, func(l Line) bool { return len(l.Words) == 0 })
	page.Lines = slices.DeleteFunc(s.withDashes(page), func(l Line) bool { return float64(l.Score) < s.options.MinScore })
	page.Sort()
	scaleX, scaleY := float64(s.given.X)/float64(page.Width), float64(s.given.Y)/float64(page.Height)
	restore := func(box *[4][2]int) { *box = outline.FromCorners(*box).Scale(scaleX, scaleY).Corners(s.given) }
	for i := range page.Lines {
		line := &page.Lines[i]
		restore(&line.Box)
		for k := range line.Words {
			restore(&line.Words[k].Box)
		}
	}
	page.Width, page.Height = s.given.X, s.given.Y
}
