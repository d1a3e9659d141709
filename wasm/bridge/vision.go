//go:build js && ocr

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/wire"
)

// Package vision is a tenth of the download, so only the guest ocr.wasm has it.
func init() {
	maps.Copy(calls, map[string]any{"predictor": (*model).predictor, "predict": (*predictor).predict, "prepare": (*predictor).prepare})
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
	// with returns a predictor on the same session, with a threshold for when the options have none.
	with func(threshold float64) (*vision.Predictor, error)
}

type predictorOptions struct {
	vision.Options
	Precision core.Precision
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

func (m *model) predictor(options predictorOptions) (*predictor, error) {
	compiled, err := core.NewSession(m.Model, sessionOptions{Precision: options.Precision}.core())
	if err != nil {
		return nil, err
	}
	p := &predictor{runner: &interceptor{Session: compiled}}
	sideFiles, graph := m.sideFiles, m.graph // which outlive the model's weights
	p.with = func(threshold float64) (*vision.Predictor, error) {
		options := options.Options
		options.Threshold = cmp.Or(options.Threshold, threshold)
		return vision.New(p.runner, sideFiles, graph, options)
	}
	if p.Predictor, err = p.with(0); errors.Is(err, vision.ErrNoTask) {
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
