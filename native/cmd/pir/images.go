package main

import (
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/files"
)

// drawFlag belongs to the commands that take images.
type drawFlag struct {
	Draw string `placeholder:"OUT.png" writes:"file" help:"Save the image with its boxes or mask drawn on it."`
}

func (f *drawFlag) checkDraw(files int) error {
	switch {
	case f.Draw == "":
	case files != 1:
		return usagef("--draw takes one image, not %d", files)
	case !strings.EqualFold(filepath.Ext(f.Draw), ".png"):
		return usagef("--draw is %s, want a .png file", f.Draw)
	}
	return nil
}

// batch is the images that a command was given.
type batch struct {
	*listing
	draw string
}

// batch leaves a file that is missing to be reported when its turn comes.
func (f *drawFlag) batch(c *console, args []string) (*batch, error) {
	images, err := listFiles(args, imageFiles, false)
	if err != nil {
		return nil, err
	}
	images.reportPassedOver(c)
	return &batch{images, f.Draw}, f.checkDraw(len(images.paths))
}

// answer reports an image that fails, and goes on with the rest.
func (b *batch) answer(c *console, ask func(image.Image) (*vision.Result, error), show func(path string, result *vision.Result)) error {
	bar := c.progressBar(int64(len(b.paths)))
	failures := 0
	for _, path := range b.paths {
		result, err := b.answerOne(path, ask)
		_ = bar.Clear()
		switch {
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case err == nil:
			show(path, result)
		case b.single:
			return err
		default:
			failures++
			c.logf("pir: %v\n", err)
		}
		_ = bar.Add(1)
		_ = bar.RenderBlank() // which, despite its name, draws the bar as it stands
	}
	_ = bar.Clear()
	if failures > 0 {
		return fmt.Errorf("%d of %d images failed", failures, len(b.paths))
	}
	return nil
}

func (b *batch) answerOne(path string, ask func(image.Image) (*vision.Result, error)) (*vision.Result, error) {
	img, err := readFile(path, vision.Decode)
	if err != nil {
		return nil, err
	}
	result, err := ask(img)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if b.draw == "" {
		return result, nil
	}
	return result, files.WriteAtomic(files.Output{Path: b.draw, Write: func(w io.Writer) error { return png.Encode(w, result.Draw(img)) }})
}

// print heads each of several answers with its file, as head and tail do.
func (b *batch) print(c *console, path string, result *vision.Result) {
	if !b.single {
		c.printf("==> %s <==\n", path)
	}
	if text := result.String(); text != "" {
		c.printf("%s\n", text)
	}
}

// readFile names the file, once, in any error.
func readFile[T any](path string, read func(io.Reader) (T, error)) (contents T, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close() //nolint:errcheck // it was only read
		contents, err = read(file)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return contents, err
}
