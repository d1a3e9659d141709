package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/pir/pir/core/vision"
)

// Reader reads pages. It is safe for concurrent use if its OCR is.
type Reader struct {
	OCR     *vision.OCR
	Options vision.OCROptions
	// Unwarper, if it is set, flattens each page that has no text of its own, such as a photograph of an open book.
	// It is a [vision.Unwarp] predictor. The flat image takes the place of the source's, and the boxes are on it.
	Unwarper *vision.Predictor
}

// Read reads one page. With an error it returns a page that has its Source and no lines.
func (r Reader) Read(ctx context.Context, source Source) (*Page, error) {
	return r.detect(ctx, source).recognize(ctx, nil)
}

// ReadAll yields what [Reader.Read] gives for each source, in order, and goes on after a page that fails.
// It takes the next source and detects its text while it recognizes the lines of a page, so a source's image
// must stay valid after the next has been asked for.
func (r Reader) ReadAll(ctx context.Context, sources iter.Seq[Source]) iter.Seq2[*Page, error] {
	return func(yield func(*Page, error) bool) {
		next, stop := iter.Pull(sources)
		defer stop()
		var upcoming *job
		advance := func() {
			if source, ok := next(); ok {
				upcoming = r.detect(ctx, source)
			}
		}
		for advance(); upcoming != nil; {
			current, advanced := upcoming, false
			upcoming = nil
			var beside func()
			if r.Options.Workers != 1 {
				beside = func() { advanced = true; advance() }
			}
			if !yield(current.recognize(ctx, beside)) || ctx.Err() != nil {
				return
			}
			if !advanced {
				advance()
			}
		}
	}
}

// A job is a page whose text has been detected, and is still to be recognized.
type job struct {
	source Source
	err    error
	// own is the page's own text. scan and found are nil if that is all there is.
	own   ownText
	scan  *vision.Scan
	found *vision.Page
}

func (r Reader) detect(ctx context.Context, source Source) *job {
	j := &job{source: source, err: source.Err}
	if j.err == nil && source.Image == nil {
		j.err = errors.New("the page has no image")
	}
	if j.err != nil {
		return j
	}
	j.own = ownText{Page: vision.PageOfWords(source.Image.Bounds().Size(), source.Words)}
	if source.Complete {
		return j
	}
	if r.Unwarper != nil && len(source.Words) == 0 {
		if j.err = r.unwarp(ctx, &j.source); j.err != nil {
			return j
		}
		source = j.source
	}
	if j.scan, j.err = r.Scan(source); j.err != nil {
		return j
	}
	if j.found, j.err = j.scan.DetectAll(ctx); j.err == nil {
		j.own.dropCovered(j.found)
	}
	return j
}

// Scan begins the OCR of a source's image, for a program that shares the work out. It does not use the Unwarper.
func (r Reader) Scan(source Source) (*vision.Scan, error) {
	options := r.Options
	options.PixelAspect = r.pixelAspect(source)
	return r.OCR.Scan(source.Image, options, source.Regions...)
}

func (r Reader) unwarp(ctx context.Context, source *Source) error {
	if task := r.Unwarper.Task(); task != vision.Unwarp {
		return fmt.Errorf("the task of the model that flattens pages is %s, want %s", task, vision.Unwarp)
	}
	flat, err := r.Unwarper.Predict(ctx, source.Image)
	if err == nil {
		source.Image, source.Regions, source.Origin = flat.Image, nil, nil
	}
	return err
}

// pixelAspect returns the height of a page's pixels over their width, as both OCR and analysis take it.
// A resolution counts only if it is as uneven as a fax's: the models take less in their stride, and more is a wrong tag.
func (r Reader) pixelAspect(source Source) float64 {
	aspect := source.DPI[0] / source.DPI[1]
	if octaves := math.Abs(math.Log2(aspect)); !(octaves > 0.3 && octaves < 2.2) || len(source.Words) > 0 {
		aspect = 1
	}
	if source.Complete { // no OCR has checked the options
		return aspect
	}
	return cmp.Or(r.Options.PixelAspect, aspect)
}

func (j *job) recognize(ctx context.Context, beside func()) (*Page, error) {
	page := &Page{Source: j.source}
	if j.err != nil {
		return page, j.err
	}
	if j.scan == nil {
		page.Page = *j.own.Page
		return page, nil
	}
	if err := j.scan.RecognizeAll(ctx, j.found, beside); err != nil {
		return page, err
	}
	j.scan.Finish(j.found)
	page.Page = j.own.merge(j.found)
	return page, nil
}
