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

var pictureExtensions = []string{".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}

// drawFlag belongs to the commands that take pictures.
type drawFlag struct {
	Draw string `placeholder:"OUT.png" help:"Save the picture with its boxes or mask drawn on it."`
}

// album is the pictures that a command was given.
type album struct {
	paths []string
	// single says that one file was named, so that its answer needs no heading.
	single bool
	draw   string
}

// album puts the pictures of each folder in its place. A file that is missing is reported when its turn comes.
func (f *drawFlag) album(args []string) (*album, error) {
	a := &album{draw: f.Draw}
	for _, arg := range args {
		paths, err := picturesAt(arg)
		if err != nil {
			return nil, err
		}
		a.paths = append(a.paths, paths...)
	}
	a.single = len(args) == 1 && a.paths[0] == args[0]
	switch {
	case f.Draw == "":
	case len(a.paths) != 1:
		return nil, usagef("--draw takes one picture, not %d", len(a.paths))
	case !strings.EqualFold(filepath.Ext(f.Draw), ".png"):
		return nil, usagef("--draw is %s, want a .png file", f.Draw)
	case sameFile(f.Draw, a.paths[0]):
		return nil, usagef("--draw would overwrite the picture itself")
	}
	return a, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func picturesAt(path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains(pictureExtensions, strings.ToLower(filepath.Ext(name))) {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("%s: the folder holds no pictures (%s)", path, strings.Join(pictureExtensions, ", "))
	}
	return paths, err
}

// answer reports a picture that fails, and goes on with the rest.
func (a *album) answer(c *console, ask func(image.Image) (*vision.Result, error), show func(path string, result *vision.Result)) error {
	bar := c.progressBar(int64(len(a.paths)))
	failures := 0
	for _, path := range a.paths {
		result, err := a.answerOne(path, ask)
		_ = bar.Clear()
		switch {
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case err == nil:
			show(path, result)
		case a.single:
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
		return fmt.Errorf("%d of %d pictures failed", failures, len(a.paths))
	}
	return nil
}

func (a *album) answerOne(path string, ask func(image.Image) (*vision.Result, error)) (*vision.Result, error) {
	picture, err := readFile(path, vision.Decode)
	if err != nil {
		return nil, err
	}
	result, err := ask(picture)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if a.draw == "" {
		return result, nil
	}
	return result, files.WriteAtomic(files.Output{Path: a.draw, Write: func(w io.Writer) error { return png.Encode(w, result.Draw(picture)) }})
}

// print heads each of several answers with its file, as head and tail do.
func (a *album) print(c *console, path string, result *vision.Result) {
	if !a.single {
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
