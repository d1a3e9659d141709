//go:build js && ocr

package main

import (
	"context"
	"encoding/json"
	"errors"
	"image"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/wasm/internal/service"
)

// Package vision is a tenth of the download, so only the guest ocr.wasm has it.
func init() {
	moreCalls = map[string]service.Call{
		"finder": predictor(vision.FindText), "reader": predictor(vision.ReadText), "turner": predictor(vision.Classify), "ocr": readText,
	}
}

// predictor returns the call that opens a model's files, its .yml among them, for a task.
func predictor(task vision.Task) service.Call {
	return func(_ context.Context, s *service.Service, request *wire.Request) (*wire.Reply, error) {
		files := service.Files(request.Arrays)
		model, err := core.LoadFS(files, request.Path)
		if err != nil {
			return nil, err
		}
		session, err := core.NewSession(model, core.Options{})
		if err != nil {
			return nil, err
		}
		p, err := vision.New(session, files, request.Path, vision.Options{Task: task, Labels: request.Labels})
		if err != nil {
			return nil, err
		}
		return &wire.Reply{Handle: s.Keep(p)}, nil
	}
}

// readText takes the handles of a finder, a reader and perhaps a turner, and RGBA pixels.
func readText(ctx context.Context, s *service.Service, request *wire.Request) (*wire.Reply, error) {
	var predictors [3]*vision.Predictor
	for i := range request.Handles {
		var err error
		if predictors[i], err = service.Object[*vision.Predictor](s, request, i); err != nil {
			return nil, err
		}
	}
	ocr, err := vision.NewOCR(predictors[0], predictors[1], predictors[2])
	if err != nil {
		return nil, err
	}
	var options vision.OCROptions
	if err := json.Unmarshal(request.Settings, &options); err != nil {
		return nil, err
	}
	pixels := request.Arrays[0]
	if _, err := pixels.Tensor(); err != nil {
		return nil, errors.Join(errors.New("the picture's data does not fit its size"), err)
	}
	height, width := pixels.Shape[0], pixels.Shape[1]
	lines, err := ocr.Read(ctx, &image.NRGBA{Pix: pixels.Data, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, options)
	return &wire.Reply{Report: append([]vision.Line{}, lines...)}, err
}
