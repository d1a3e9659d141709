//go:build js && ocr

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"syscall/js"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

// The types of this file are documented in js/src/ocr.ts.

func init() { maps.Copy(calls, map[string]any{"ocr": newOCR, "read": (*ocr).read}) }

type ocr struct {
	resident
	*vision.OCR
}

type ocrModels struct {
	Det, Rec, Cls, Orientation *model
	Dictionary                 []string
	Precision                  core.Precision
}

func newOCR(models ocrModels) (_ *ocr, err error) {
	compile := func(name string, m *model, options vision.Options) *vision.Predictor {
		if m == nil || err != nil {
			return nil
		}
		p, failure := m.predictor(predictorOptions{options, models.Precision})
		if failure != nil {
			err = within(name, failure)
			return nil
		}
		return p.Predictor
	}
	detector := compile("det", models.Det, vision.Options{Task: vision.FindText})
	recognizer := compile("rec", models.Rec, vision.Options{Task: vision.ReadText, Labels: models.Dictionary})
	lineClassifier := compile("cls", models.Cls, vision.Options{Task: vision.Classify})
	pageClassifier := compile("orientation", models.Orientation, vision.Options{Task: vision.Classify})
	if err != nil {
		return nil, err
	}
	pipeline, err := vision.NewOCR(detector, recognizer, lineClassifier)
	if err == nil {
		pipeline, err = pipeline.WithOrientation(pageClassifier)
	}
	return &ocr{OCR: pipeline}, err
}

func (o *ocr) reader(options vision.OCROptions) (document.Reader, error) {
	options.TwoTiles = true // for two workers; and for one too, so that the answers are the same
	if err := o.Check(options); err != nil {
		return document.Reader{}, fmt.Errorf("%w: %w", core.ErrInput, err)
	}
	return document.Reader{OCR: o.OCR, Options: options}, nil
}

type readOptions struct {
	vision.OCROptions
	runOptions
	OnProgress js.Value
}

func (o *ocr) read(pixels pagePixels, options readOptions) (*vision.Page, error) {
	return reading(o, pixels, options, func(_ context.Context, page *document.Page) (*vision.Page, error) { return &page.Page, nil })
}

// reading reads a page and then does more with it, within one time limit. It tells JavaScript of its progress.
func reading[T any](o *ocr, pixels pagePixels, options readOptions, then func(context.Context, *document.Page) (*T, error)) (*T, error) {
	ctx, cancel := options.context()
	defer cancel()
	var thrown error
	if options.OnProgress.Truthy() {
		options.Progress = func(done, total int) {
			if err := invoke(options.OnProgress, new(js.Value), done, total); err != nil {
				thrown = err
				cancel()
			}
		}
	}
	reader, err := o.reader(options.OCROptions)
	if err != nil {
		return nil, err
	}
	page, err := reader.Read(ctx, pixels.source())
	if err := cmp.Or(thrown, err); err != nil {
		return nil, err
	}
	return then(ctx, page)
}
