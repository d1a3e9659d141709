package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/vision/internal/outline"
	"github.com/pir/pir/core/vision/internal/raster"
)

// OCR finds the lines of text in a picture and reads them. It is safe for concurrent use if its runners are.
type OCR struct {
	finder, reader, turner *Predictor
	// turnAbove is the score past which the turner is believed that a line is upside down.
	turnAbove float32
}

// OCROptions hold for one call. What is left zero is as in the paddleocr package, whose defaults
// also take the place of those in the finder's .yml file.
type OCROptions struct {
	// MinSide (64) is the length to which a picture's short side is raised for the finder,
	// and MaxSide (4000) the length to which its long side is then held.
	MinSide int `json:"minSide"`
	MaxSide int `json:"maxSide"`
	// Threshold (0.3) is the score above which a pixel is text, and BoxThreshold (0.6) the least mean score of a box.
	Threshold    float64 `json:"threshold"`
	BoxThreshold float64 `json:"boxThreshold"`
	// UnclipRatio (1.5) sets the margin around the text.
	UnclipRatio float64 `json:"unclipRatio"`
	// MinScore (0) is the least score of a line that is given.
	MinScore float64 `json:"minScore"`
	// Dictionary takes the place of the reader's own.
	Dictionary []string `json:"dictionary"`
	// Workers (GOMAXPROCS) is the most lines that are read at once.
	Workers int `json:"workers"`
	// Progress, if it is set, is told when the lines have been found and as each has been read, one call at a time.
	Progress func(read, found int) `json:"-"`
}

// NewOCR joins a FindText and a ReadText predictor. The turner, which may be nil, is a Classify predictor
// whose class 1 says that a line is upside down.
func NewOCR(finder, reader, turner *Predictor) (*OCR, error) {
	if finder == nil || reader == nil {
		return nil, errors.New("OCR needs a model that finds text and one that reads it")
	}
	if err := cmp.Or(finder.does(FindText), reader.does(ReadText), turner.does(Classify)); err != nil {
		return nil, err
	}
	o := &OCR{finder: finder, reader: reader, turner: turner}
	if turner == nil {
		return o, nil
	}
	if classes := turner.classes(); classes > 2 {
		return nil, fmt.Errorf("the model that turns lines has %d classes, want 2", classes)
	}
	if turner.recipe.guessed { // PaddleOCR 2's classifier has no file, and is not fed the size that it declares
		r := defaultRecipe(ReadText)
		r.task, r.steps = Classify, []step{fitLineWithin(192, 192, defaultLineHeight)}
		o.turner, o.turnAbove = &Predictor{turner.runner, turner.feeds, *r}, 0.9
	}
	return o, nil
}

func (p *Predictor) does(task Task) error {
	if p != nil && p.recipe.task != task {
		return fmt.Errorf("a model's task is %s, want %s", p.recipe.task, task)
	}
	return nil
}

// Check reports the error that Read would give for these options with any picture.
func (o *OCR) Check(options OCROptions) error {
	_, _, err := o.recipes(options)
	return err
}

func (o *OCR) recipes(options OCROptions) (finding, reading *recipe, err error) {
	finding, reading = new(o.finder.recipe), new(o.reader.recipe)
	least, most := cmp.Or(options.MinSide, defaultMinSide), cmp.Or(options.MaxSide, defaultMaxSide)
	finding.steps = []step{limitSides(least, most)}
	finding.text.threshold, finding.text.unclip, finding.threshold = defaultTextRules.threshold, defaultTextRules.unclip, defaultBoxThreshold
	if len(options.Dictionary) > 0 {
		reading.labels = options.Dictionary
	}
	return finding, reading, cmp.Or(
		checkSides(least, most),
		finding.setTextRules(options.Threshold, options.BoxThreshold, options.UnclipRatio),
		checkShare("the least score", options.MinScore),
		checkDictionary(reading.labels, o.reader.classes()),
	)
}

// Read returns the lines in reading order. Boxes in which nothing can be read are left out.
func (o *OCR) Read(ctx context.Context, picture image.Image, options OCROptions) ([]Line, error) {
	finding, reading, err := o.recipes(options)
	if err != nil {
		return nil, err
	}
	pixels, err := toRaster(picture)
	if err != nil {
		return nil, err
	}
	found, err := o.finder.predict(ctx, pixels, finding)
	if err != nil {
		return nil, err
	}
	lines := found.Lines
	if err := o.readLines(ctx, pixels, reading, lines, options); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(lines, func(l Line) bool { return l.Text == "" || float64(l.Score) < options.MinScore }), nil
}

// readLines reads in parallel, and stops at the first failure.
func (o *OCR) readLines(ctx context.Context, pixels *raster.Image, reading *recipe, lines []Line, options OCROptions) error {
	workers := cmp.Or(max(options.Workers, 0), runtime.GOMAXPROCS(0))
	advance := track(options.Progress, len(lines))
	var failure atomic.Pointer[error]
	err := parallel.Run(ctx, workers, len(lines), parallel.Func(func(_, i int) {
		if failure.Load() != nil {
			return
		}
		if err := o.readLine(ctx, pixels, reading, &lines[i]); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
		advance()
	}))
	if first := failure.Load(); first != nil {
		return *first
	}
	return err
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

// readLine fills in a line's text and score.
func (o *OCR) readLine(ctx context.Context, pixels *raster.Image, reading *recipe, line *Line) error {
	points := make([]image.Point, len(line.Box))
	for i, p := range line.Box {
		points[i] = image.Pt(p[0], p[1])
	}
	strip := pixels.Straighten(outline.Fit(points))
	if 2*strip.Height >= 3*strip.Width { // it runs down the page
		strip = strip.Orient(raster.TurnLeft)
	}
	if o.turner != nil {
		way, err := o.turner.predict(ctx, strip, &o.turner.recipe)
		if err != nil {
			return err
		}
		if best := way.Classes[0]; best.ID == 1 && best.Score > o.turnAbove {
			strip = strip.Orient(raster.HalfTurn)
		}
	}
	read, err := o.reader.predict(ctx, strip, reading)
	if err != nil {
		return err
	}
	line.Text, line.Score = read.Lines[0].Text, read.Lines[0].Score
	return nil
}

// ReadPage is [OCR.Read], with the page's size.
func (o *OCR) ReadPage(ctx context.Context, img image.Image, options OCROptions) (*Page, error) {
	lines, err := o.Read(ctx, img, options)
	if err != nil {
		return nil, err
	}
	return &Page{Width: img.Bounds().Dx(), Height: img.Bounds().Dy(), Lines: lines}, nil
}
