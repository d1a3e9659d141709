// Parse compares the time that parsing documents takes with that of reading them by OCR alone.
//
//	parse DETECTOR RECOGNIZER LAYOUT TABLE FILE...
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/pdf"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) < 6 {
		log.Fatal("usage: parse DETECTOR RECOGNIZER LAYOUT TABLE FILE...")
	}
	load := func(arg int, options vision.Options) *vision.Predictor {
		return must(vision.Load(os.Args[arg], options))
	}
	ctx, engine := context.Background(), pdf.NewEngine(pdf.Config{})
	reader := document.Reader{OCR: must(vision.NewOCR(load(1, vision.Options{}), load(2, vision.Options{}), nil))}
	parser := document.Parser{Reader: reader, Layout: load(3, vision.Options{Threshold: document.LayoutThreshold}), Table: load(4, vision.Options{})}
	for _, path := range os.Args[5:] {
		data := must(os.ReadFile(path))
		open := func(options pdf.Options) document.File {
			return must(engine.Open(ctx, bytes.NewReader(data), int64(len(data)), options))
		}
		scanned, stored := open(pdf.Options{ForceOCR: true}), open(pdf.Options{})
		must(parser.Parse(ctx, stored.Page(ctx, 1))) // which packs the weights
		var reading, parsing time.Duration
		for number := 1; number <= stored.Len(); number++ {
			reading += timeOf(func() { must(reader.Read(ctx, scanned.Page(ctx, number))) })
			parsing += timeOf(func() { must(parser.Parse(ctx, stored.Page(ctx, number))) })
		}
		fmt.Printf("%s: %d pages, OCR %.2f s, parse %.2f s, ratio %.2f\n", filepath.Base(path), stored.Len(), reading.Seconds(), parsing.Seconds(), parsing.Seconds()/reading.Seconds())
	}
}

func timeOf(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}
