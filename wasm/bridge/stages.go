//go:build js && ocr

package main

import (
	"context"
	"maps"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

// These are the stages in which the workers of js/src/pool share a page. None has a time limit, since a worker can be ended.

func init() {
	maps.Copy(calls, map[string]any{
		"scanFile": (*ocr).scanFile, "scanPixels": (*ocr).scanPixels,
		"survey": (*scan).survey, "detect": (*scan).detect, "find": (*scan).find, "recognize": (*scan).recognize, "finish": (*scan).finish,
		"checkStructure": checkStructure, "analyze": (*scan).analyze, "markdown": markdown,
	})
}

type scan struct {
	resident
	*vision.Scan
	source document.Source
}

func (o *ocr) scanFile(file *imageFile, number int, options vision.OCROptions) (*scan, error) {
	return o.scan(file.Page(context.Background(), number), options)
}

func (o *ocr) scanPixels(pixels pagePixels, options vision.OCROptions) (*scan, error) {
	return o.scan(pixels.source(), options)
}

func (o *ocr) scan(source document.Source, options vision.OCROptions) (*scan, error) {
	if source.Err != nil {
		return nil, source.Err
	}
	reader, err := o.reader(options)
	if err != nil {
		return nil, err
	}
	begun, err := reader.Scan(source)
	return &scan{Scan: begun, source: source}, err
}

type survey struct{ Pixels, Tiles, Turn int }

func (s *scan) survey() (survey, error) {
	size := s.source.Image.Bounds().Size()
	turn, err := s.FirstTurn(context.Background())
	return survey{size.X * size.Y, s.Tiles(), turn}, err
}

func (s *scan) detect(tile, turn int) ([]byte, error) {
	return s.Detect(context.Background(), tile, turn)
}

func (s *scan) find(scores [][]byte) (*vision.Page, error) {
	return s.Find(context.Background(), scores)
}

func (s *scan) recognize(line vision.Line) (vision.Line, error) {
	return s.Recognize(context.Background(), line)
}

func (s *scan) finish(page *vision.Page) *vision.Page {
	s.Finish(page)
	return page
}

func checkStructure(models structureModels) error {
	_, err := models.parser()
	return err
}

type analysis struct {
	structure
	History document.History
}

func (s *scan) analyze(page vision.Page, models structureModels, before document.History) (*analysis, error) {
	parser, err := models.parser()
	if err != nil {
		return nil, err
	}
	found, err := analyze(context.Background(), parser, &document.Page{Source: s.source, Page: page}, &before)
	if err != nil {
		return nil, err
	}
	return &analysis{*found, before}, nil
}

// markdown takes the blocks of each page.
func markdown(blocks [][]document.Block) string {
	pages := make([]*document.ParsedPage, len(blocks))
	for i := range pages {
		pages[i] = &document.ParsedPage{Blocks: blocks[i]}
	}
	return document.Markdown(pages...)
}
