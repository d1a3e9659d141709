//go:build js && ocr

package main

import (
	"context"
	"image"
	"image/draw"
	"maps"
	"syscall/js"

	"github.com/pir/pir/core/document"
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

// openImage reads the array as pages are asked for.
func openImage(contents js.Value) (*imageFile, error) {
	file, err := document.OpenImage(hostArray(contents), int64(contents.Length()))
	return &imageFile{File: file}, err
}

type pagePixels struct {
	bitmap
	DPI [2]float64
}

func (p pagePixels) source() document.Source {
	pixels, err := p.image()
	return document.Source{Number: 1, Image: pixels, DPI: p.DPI, Err: err}
}

func (f *imageFile) page(number int) (*pagePixels, error) {
	source := f.Page(context.Background(), number)
	if source.Err != nil {
		return nil, source.Err
	}
	bounds := source.Image.Bounds()
	pixels := image.NewNRGBA(bounds.Sub(bounds.Min))
	draw.Draw(pixels, pixels.Rect, source.Image, bounds.Min, draw.Src)
	return &pagePixels{bitmap{bounds.Dx(), bounds.Dy(), pixels.Pix}, source.DPI}, nil
}

type structureModels struct{ Layout, Table *predictor }

func (m structureModels) parser() (parser document.Parser, err error) {
	if m.Table != nil {
		parser.Table = m.Table.Predictor
	}
	if m.Layout != nil {
		if parser.Layout, err = m.Layout.with(document.LayoutThreshold); err != nil {
			return parser, err
		}
	}
	return parser, parser.Check()
}

type structure struct {
	Blocks   []document.Block
	Markdown string
}

// analyze takes a page that has been read, and adds it to the history.
func analyze(ctx context.Context, parser document.Parser, page *document.Page, before *document.History) (*structure, error) {
	parsed, err := parser.AnalyzeAfter(ctx, page, before)
	if err != nil {
		return nil, err
	}
	return &structure{parsed.Blocks, document.Markdown(parsed)}, nil
}

func (o *ocr) parse(pixels pagePixels, models structureModels, options readOptions) (*structure, error) {
	parser, err := models.parser()
	if err != nil {
		return nil, err
	}
	parser.Reader.Options = options.OCROptions
	return reading(o, pixels, options, func(ctx context.Context, page *document.Page) (*structure, error) {
		return analyze(ctx, parser, page, &document.History{})
	})
}
