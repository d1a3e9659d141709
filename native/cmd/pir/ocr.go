package main

import (
	"errors"
	"fmt"
	"image"

	"github.com/pir/pir/core/vision"
)

type ocrCommand struct {
	Images []string `arg:"" name:"image" reads:"images" help:"Images, or folders of them."`
	Det    string   `placeholder:"MODEL" reads:"model" default:"hf:PaddlePaddle/PP-OCRv5_mobile_det" help:"The text detector (default: ${default})."`
	Rec    string   `placeholder:"MODEL" reads:"model" default:"hf:PaddlePaddle/PP-OCRv5_mobile_rec" help:"The text recognizer (default: ${default})."`
	Cls    string   `placeholder:"MODEL" reads:"model" help:"An orientation classifier, to turn the lines that are upside down."`
	Dict   string   `placeholder:"FILE" reads:"file" help:"The dictionary, one entry on each line (default: the one in the .yml of --rec)."`

	MinSide      count   `placeholder:"N" help:"Raise an image's short side to this, to find text (default: 64)."`
	MaxSide      count   `placeholder:"N" help:"Then hold its long side to this (default: 4000)."`
	Threshold    share   `placeholder:"T" help:"The score above which a pixel is text (default: 0.3)."`
	BoxThreshold share   `placeholder:"T" help:"The least mean score of a box (default: 0.6)."`
	UnclipRatio  *amount `placeholder:"R" help:"The margin around text (default: 1.5)."`
	MinScore     share   `placeholder:"T" help:"The least score of a line (default: 0)."`
	drawFlag
	jsonFlag
	sessionFlags
}

// lineReport is a line of one file.
type lineReport struct {
	File string `json:"file"`
	vision.Line
}

func (o *ocrCommand) validate() error {
	if o.UnclipRatio != nil && *o.UnclipRatio == 0 { // which vision would take for the default
		return errors.New("--unclip-ratio is 0, want more than that")
	}
	return o.sessionFlags.validate()
}

func (o *ocrCommand) Run(c *console) error {
	images, err := o.batch(o.Images)
	if err != nil {
		return err
	}
	pipeline, err := o.pipeline(c)
	if err != nil {
		return err
	}
	options := vision.OCROptions{
		MinSide: int(o.MinSide), MaxSide: int(o.MaxSide), Threshold: float64(o.Threshold), BoxThreshold: float64(o.BoxThreshold),
		Workers: o.Threads, MinScore: float64(o.MinScore),
	}
	if o.UnclipRatio != nil {
		options.UnclipRatio = float64(*o.UnclipRatio)
	}
	if err := pipeline.Check(options); err != nil {
		return err
	}
	read := func(img image.Image) (*vision.Result, error) {
		lines, err := pipeline.Read(c.ctx, img, options)
		return &vision.Result{Task: vision.ReadText, Lines: lines}, err
	}
	if !o.JSON {
		return images.answer(c, read, func(path string, result *vision.Result) { images.print(c, path, result) })
	}
	reports := c.jsonList()
	err = images.answer(c, read, func(path string, result *vision.Result) {
		for _, line := range result.Lines {
			reports.add(lineReport{path, line})
		}
	})
	return errors.Join(err, reports.close())
}

func (o *ocrCommand) pipeline(c *console) (*vision.OCR, error) {
	dictionary, err := readLabels(o.Dict)
	if err != nil {
		return nil, err
	}
	if err := c.download(&o.Det, &o.Rec, &o.Cls); err != nil {
		return nil, err
	}
	if err := protectInputs(o); err != nil { // again, now that the models have paths
		return nil, err
	}
	detector, err := o.predictor(c, "--det", o.Det, vision.Options{Task: vision.FindText})
	if err != nil {
		return nil, err
	}
	recognizer, err := o.predictor(c, "--rec", o.Rec, vision.Options{Task: vision.ReadText, Labels: dictionary})
	if err != nil {
		return nil, err
	}
	var classifier *vision.Predictor
	if o.Cls != "" {
		if classifier, err = o.predictor(c, "--cls", o.Cls, vision.Options{Task: vision.Classify}); err != nil {
			return nil, err
		}
	}
	return vision.NewOCR(detector, recognizer, classifier)
}

func (o *ocrCommand) predictor(c *console, flag, model string, options vision.Options) (predictor *vision.Predictor, err error) {
	settings := o.options()
	if options.Task != vision.FindText && o.Threads > 0 {
		settings.Threads = 1 // the threads go to separate lines
	}
	session, err := o.open(c, model, settings)
	if err == nil {
		predictor, err = newPredictor(session, model, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return predictor, nil
}
