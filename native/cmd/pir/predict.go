package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/files"
)

// imageFlags describe a model that has no .yml file, or override the file.
type imageFlags struct {
	drawFlag
	Task      *string   `enum:"classify,detect,segment,find-text,read-text,table,unwarp" help:"The kind of answer: classify, detect, segment, find-text, read-text, table or unwarp."`
	Size      size      `placeholder:"WxH" help:"The size to which an image is brought."`
	Mean      []float64 `placeholder:"M" help:"What is subtracted from values of 0 to 1: one number, or one for each channel."`
	Std       []float64 `placeholder:"S" help:"What they are then divided by."`
	Channels  *string   `enum:"rgb,bgr" placeholder:"rgb|bgr" help:"The order of the model's channels, and so of --mean and --std."`
	Labels    string    `placeholder:"FILE" reads:"file" help:"The labels or the dictionary, one entry on each line."`
	Top       count     `placeholder:"K" help:"How many classes to give."`
	Threshold share     `placeholder:"T" help:"The least score of a box."`
	Mask      string    `placeholder:"OUT.png" writes:"file" help:"Save a segmenter's mask, in which a pixel's level is its class."`
}

func (f *imageFlags) visionOptions() (vision.Options, error) {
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
	return vision.New(runner, files.OS{}, filepath.ToSlash(filepath.Clean(model)), options)
}

// validateImages keeps the flags for images apart from those for arrays.
func (r *runCommand) validateImages() error {
	switch {
	case len(r.Images) == 0 && !reflect.ValueOf(r.imageFlags).IsZero():
		return errors.New("the flags for images need an IMAGE")
	case len(r.Images) > 0 && (r.Inputs != "" || r.Output != "" || len(r.Fetch) > 0):
		return errors.New("--inputs, --output and --fetch do not go with images")
	case len(r.Images) == 1 && strings.EqualFold(filepath.Ext(r.Images[0]), ".npz"):
		return fmt.Errorf("%s is taken for an image: give arrays with --inputs", r.Images[0])
	}
	return nil
}

// imageReport is the answer for one file.
type imageReport struct {
	File string `json:"file"`
	*vision.Result
}

func (r *runCommand) runImages(c *console, runner vision.Runner) error {
	images, err := r.batch(c, r.Images)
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
	if err := r.checkImageOutputs(predictor.Task(), len(images.paths)); err != nil {
		return err
	}
	predict := func(img image.Image) (*vision.Result, error) {
		result, err := predictor.Predict(c.ctx, img)
		if err == nil && r.Mask != "" {
			err = savePNG(r.Mask, result.Mask)
		}
		return result, err
	}
	if !r.JSON {
		return images.answer(c, predict, func(path string, result *vision.Result) { images.print(c, path, result) })
	}
	reports := c.jsonList()
	err = images.answer(c, predict, func(path string, result *vision.Result) { reports.add(imageReport{path, result}) })
	return errors.Join(err, reports.close())
}

func (f *imageFlags) checkImageOutputs(task vision.Task, images int) error {
	switch {
	case task == vision.Unwarp && f.Draw == "":
		return usagef("the model's answer is an image: name a file for it with --draw")
	case f.Mask == "":
	case task != vision.Segment:
		return usagef("--mask needs a model that segments, and this one's task is %s", task)
	case images != 1:
		return usagef("--mask takes one image, not %d", images)
	case !strings.EqualFold(filepath.Ext(f.Mask), ".png"):
		return usagef("--mask is %s, want a .png file", f.Mask)
	}
	return nil
}

func savePNG(path string, img image.Image) error {
	return files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error { return png.Encode(w, img) }})
}
