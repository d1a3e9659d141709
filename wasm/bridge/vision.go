//go:build js && ocr

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"syscall/js"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/wire"
)

// Package vision is a tenth of the download, so only the guest ocr.wasm has it.
func init() {
	maps.Copy(calls, map[string]any{
		"predictor": (*model).predictor, "predict": (*predictor).predict, "prepare": (*predictor).prepare,
		"ocr": newOCR, "read": (*ocr).read,
	})
}

// bitmap holds RGBA bytes.
type bitmap struct {
	Width, Height int
	Data          []byte
}

func (p bitmap) image() (image.Image, error) {
	if p.Width < 1 || p.Height < 1 || 4*float64(p.Width)*float64(p.Height) != float64(len(p.Data)) {
		return nil, fmt.Errorf("%w: an image of %d by %d pixels has %d bytes, want 4 for each", core.ErrInput, p.Width, p.Height, len(p.Data))
	}
	return &image.NRGBA{Pix: p.Data, Stride: 4 * p.Width, Rect: image.Rect(0, 0, p.Width, p.Height)}, nil
}

type predictor struct {
	resident
	*vision.Predictor
	runner *interceptor
}

// interceptor is a session that can be told to keep its feeds in place of running.
type interceptor struct {
	*core.Session
	into *feeds
}

var errIntercepted = errors.New("only the feeds were wanted")

func (i *interceptor) Run(ctx context.Context, inputs feeds) ([]*tensor.Tensor, error) {
	if i.into == nil {
		return i.Session.Run(ctx, inputs)
	}
	*i.into = inputs
	return nil, errIntercepted
}

func (m *model) predictor(options vision.Options) (*predictor, error) {
	compiled, err := core.NewSession(m.Model, sessionOptions{}.core())
	if err != nil {
		return nil, err
	}
	p := &predictor{runner: &interceptor{Session: compiled}}
	if p.Predictor, err = vision.New(p.runner, m.sideFiles, ".", options); errors.Is(err, vision.ErrNoTask) {
		return nil, &wire.Error{Message: err.Error(), Code: "no-task"}
	}
	return p, err
}

type answer struct {
	vision.Result
	// ClassMap has a byte for each pixel.
	ClassMap *bitmap `json:"mask,omitzero"`
}

func (p *predictor) predict(source bitmap, options runOptions) (*answer, error) {
	pixels, err := source.image()
	if err != nil {
		return nil, err
	}
	ctx, cancel := options.context()
	defer cancel()
	result, err := p.Predict(ctx, pixels)
	if err != nil {
		return nil, err
	}
	a := &answer{Result: *result}
	if mask := result.Mask; mask != nil {
		a.ClassMap = &bitmap{mask.Rect.Dx(), mask.Rect.Dy(), mask.Pix}
	}
	return a, nil
}

func (p *predictor) prepare(source bitmap) (inputs feeds, err error) {
	p.runner.into = &inputs
	defer func() { p.runner.into = nil }()
	if _, err := p.predict(source, runOptions{}); !errors.Is(err, errIntercepted) {
		return nil, err
	}
	return inputs, nil
}

type ocr struct {
	resident
	*vision.OCR
}

type ocrModels struct {
	Det, Rec, Cls *model
	Dictionary    []string
}

func newOCR(models ocrModels) (*ocr, error) {
	detector, errDetector := part(models.Det, vision.Options{Task: vision.FindText})
	recognizer, errRecognizer := part(models.Rec, vision.Options{Task: vision.ReadText, Labels: models.Dictionary})
	classifier, errClassifier := part(models.Cls, vision.Options{Task: vision.Classify})
	if err := errors.Join(errDetector, errRecognizer, errClassifier); err != nil {
		return nil, err
	}
	pipeline, err := vision.NewOCR(detector, recognizer, classifier)
	return &ocr{OCR: pipeline}, err
}

// part returns nil if there is no model.
func part(m *model, options vision.Options) (*vision.Predictor, error) {
	if m == nil {
		return nil, nil
	}
	p, err := m.predictor(options)
	if err != nil {
		return nil, err
	}
	return p.Predictor, nil
}

type readOptions struct {
	vision.OCROptions
	runOptions
	OnProgress js.Value
}

func (o *ocr) read(source bitmap, options readOptions) ([]vision.Line, error) {
	pixels, err := source.image()
	if err != nil {
		return nil, err
	}
	return reporting(options, func(ctx context.Context, options vision.OCROptions) ([]vision.Line, error) {
		return o.Read(ctx, pixels, options)
	})
}

// reporting does some OCR within its time limit, and tells JavaScript of its progress.
func reporting[T any](options readOptions, work func(context.Context, vision.OCROptions) (T, error)) (T, error) {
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
	result, err := work(ctx, options.OCROptions)
	return result, cmp.Or(thrown, err)
}
