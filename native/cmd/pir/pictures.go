package main

import (
	"fmt"
	"image"
	"os"
	"path/filepath"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/osfs"
)

func (r *runCommand) runPictures(c *console, runner vision.Runner) error {
	predictor, err := vision.New(runner, osfs.FS{}, filepath.ToSlash(filepath.Clean(r.Model)), vision.Options{})
	if err != nil {
		return err
	}
	for _, path := range r.Images {
		picture, err := readPicture(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		result, err := predictor.Predict(c.ctx, picture)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		c.printf("%v\n", result)
	}
	return nil
}

func readPicture(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return vision.Decode(file)
}
