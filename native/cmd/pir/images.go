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
	"slices"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/files"
)

var imageExtensions = []string{".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}

// drawFlag belongs to the commands that take images.
type drawFlag struct {
	Draw string `placeholder:"OUT.png" writes:"file" help:"Save the image with its boxes or mask drawn on it."`
}

// batch is the images that a command was given.
type batch struct {
	paths []string
	// single says that one file was named, so that its answer needs no heading.
	single bool
	draw   string
}

// batch puts the images of each folder in its place. A file that is missing is reported when its turn comes.
func (f *drawFlag) batch(args []string) (*batch, error) {
	b := &batch{draw: f.Draw}
	for _, arg := range args {
		paths, err := imagesAt(arg)
		if err != nil {
			return nil, err
		}
		b.paths = append(b.paths, paths...)
	}
	b.single = len(args) == 1 && b.paths[0] == args[0]
	switch {
	case f.Draw == "":
	case len(b.paths) != 1:
		return nil, usagef("--draw takes one image, not %d", len(b.paths))
	case !strings.EqualFold(filepath.Ext(f.Draw), ".png"):
		return nil, usagef("--draw is %s, want a .png file", f.Draw)
	}
	return b, nil
}

func imagesAt(path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(name))) {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("%s: the folder holds no images (%s)", path, strings.Join(imageExtensions, ", "))
	}
	return paths, err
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
