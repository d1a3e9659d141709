package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/osfs"
)

// pictureFlags describe a model that has no .yml file, or override the file.
type pictureFlags struct {
	drawFlag
	Task      *string   `enum:"classify,detect,segment,find-text,read-text" help:"The kind of answer: ${enum}."`
	Size      size      `placeholder:"WxH" help:"The size to which a picture is brought."`
	Mean      []float64 `placeholder:"R,G,B" help:"What is taken from values of 0 to 1."`
	Std       []float64 `placeholder:"R,G,B" help:"What they are then divided by."`
	Channels  *string   `enum:"rgb,bgr" help:"The order of the model's channels, and so of --mean and --std: ${enum}."`
	Labels    string    `placeholder:"FILE" help:"The labels or the dictionary, one entry on each line."`
	Top       uint16    `placeholder:"K" help:"How many classes to give."`
	Threshold share     `placeholder:"T" help:"The least score of a box."`
}

// size is WIDTHxHEIGHT, or one number for both.
type size struct{ width, height int }

func (s *size) UnmarshalText(text []byte) error {
	first, second, both := strings.Cut(strings.ToLower(string(text)), "x")
	if !both {
		second = first
	}
	width, errWidth := strconv.Atoi(first)
	height, errHeight := strconv.Atoi(second)
	if errWidth != nil || errHeight != nil || min(width, height) < 1 {
		return fmt.Errorf("the size is %q, want WIDTHxHEIGHT, as in 224x224", text)
	}
	*s = size{width, height}
	return nil
}

// share is a number from 0 to 1. A 0 that is given becomes the next number up, since to vision 0 means the default.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(value >= 0 && value <= 1) {
		return fmt.Errorf("the value is %q, want a number from 0 to 1", text)
	}
	*s = share(max(value, math.SmallestNonzeroFloat64))
	return nil
}

func (f *pictureFlags) visionOptions() (vision.Options, error) {
	labels, err := readLabels(f.Labels)
	return vision.Options{
		Task: vision.Task(*cmp.Or(f.Task, new(""))), Width: f.Size.width, Height: f.Size.height, Mean: f.Mean, Std: f.Std,
		Channels: *cmp.Or(f.Channels, new("")), Labels: labels, TopK: int(f.Top), Threshold: float64(f.Threshold),
	}, err
}

func readLabels(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	return readFile(path, vision.ReadLabels)
}

func newPredictor(runner vision.Runner, model string, options vision.Options) (*vision.Predictor, error) {
	return vision.New(runner, osfs.FS{}, filepath.ToSlash(filepath.Clean(model)), options)
}

// checkPictureUsage keeps the flags for pictures apart from those for arrays.
func (r *runCommand) checkPictureUsage() error {
	switch {
	case len(r.Images) == 0 && !reflect.ValueOf(r.pictureFlags).IsZero():
		return fmt.Errorf("%w: the flags for pictures need an IMAGE", errUsage)
	case len(r.Images) > 0 && (r.Inputs != "" || r.Output != "" || len(r.Fetch) > 0):
		return fmt.Errorf("%w: --inputs, --output and --fetch do not go with pictures", errUsage)
	}
	return nil
}

// pictureReport is the answer for one file.
type pictureReport struct {
	File string `json:"file"`
	*vision.Result
}

func (r *runCommand) runPictures(c *console, runner vision.Runner) error {
	pictures, err := r.album(r.Images)
	if err != nil {
		return err
	}
	options, err := r.visionOptions()
	if err != nil {
		return err
	}
	predictor, err := newPredictor(runner, r.Model, options)
	if errors.Is(err, vision.ErrNoTask) {
		return fmt.Errorf("%w with --task", err)
	} else if err != nil {
		return err
	}
	reports := []pictureReport{}
	predict := func(picture image.Image) (*vision.Result, error) { return predictor.Predict(c.ctx, picture) }
	err = pictures.answer(c, predict, func(path string, result *vision.Result) {
		if r.JSON {
			result.Mask = nil // which JSON does not show
			reports = append(reports, pictureReport{path, result})
		} else {
			pictures.print(c, path, result)
		}
	})
	if r.JSON {
		return errors.Join(err, c.printJSON(reports))
	}
	return err
}
