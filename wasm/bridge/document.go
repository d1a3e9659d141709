//go:build js && ocr

package main

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"maps"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

// The types of this file are documented in js/src/document.ts.

func init() {
	maps.Copy(calls, map[string]any{
		"openImage": openImage, "pageCount": (*imageFile).Len, "page": (*imageFile).page, "parsePage": (*ocr).parse,
	})
}

type imageFile struct {
	resident
	document.File
}

func openImage(contents []byte) (*imageFile, error) {
	file, err := document.OpenImage(bytes.NewReader(contents), int64(len(contents)))
	return &imageFile{File: file}, err
}

type decodedPage struct {
	bitmap
	DPI [2]float64
}

func (f *imageFile) page(number int) (*decodedPage, error) {
	source := f.Page(context.Background(), number)
	if source.Err != nil {
		return nil, source.Err
	}
	bounds := source.Image.Bounds()
	pixels := image.NewNRGBA(bounds.Sub(bounds.Min))
	draw.Draw(pixels, pixels.Rect, source.Image, bounds.Min, draw.Src)
	return &decodedPage{bitmap{bounds.Dx(), bounds.Dy(), pixels.Pix}, source.DPI}, nil
}

type structureModels struct{ Layout, Table *predictor }

// unwrapped returns nil if there is no model.
func (p *predictor) unwrapped() *vision.Predictor {
	if p == nil {
		return nil
	}
	return p.Predictor
}

type parsedPage struct {
	Blocks   []document.Block
	Markdown string
}

func (o *ocr) parse(source bitmap, models structureModels, options readOptions) (*parsedPage, error) {
	pixels, err := source.image()
	if err != nil {
		return nil, err
	}
	return reporting(options, func(ctx context.Context, options vision.OCROptions) (*parsedPage, error) {
		reader := document.Reader{OCR: o.OCR, Options: options}
		parser := document.Parser{Reader: reader, Layout: models.Layout.unwrapped(), Table: models.Table.unwrapped()}
		page, err := parser.Parse(ctx, document.Source{Number: 1, Image: pixels})
		if err != nil {
			return nil, err
		}
		return &parsedPage{page.Blocks, document.Markdown(page)}, nil
	})
}
