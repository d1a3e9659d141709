package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

// ocrFlags belongs to the commands that read pages.
type ocrFlags struct {
	Det         string   `group:"Models:" placeholder:"MODEL" reads:"model" default:"hf:PaddlePaddle/PP-OCRv6_small_det" help:"The text detector (default: ${default})."`
	Rec         string   `group:"Models:" placeholder:"MODEL" reads:"model" help:"The text recognizer (default: hf:PaddlePaddle/PP-OCRv6_small_rec, or the one for --lang)."`
	Lang        language `group:"Models:" placeholder:"CODE" help:"The language, which chooses the recognizer: en, ch, japan, fr, ru, ar, hi, korean and the others of the paddleocr package."`
	Dict        string   `group:"Models:" placeholder:"FILE" reads:"file" help:"The dictionary, one entry on each line (default: the one in the .yml of --rec)."`
	Cls         string   `group:"Models:" placeholder:"MODEL" reads:"model" help:"An orientation classifier for lines, to turn those that are upside down on their page."`
	Orientation string   `group:"Models:" placeholder:"MODEL" reads:"model" help:"An orientation classifier for pages, to decide their turn (default: the text decides)."`
	Unwarp      string   `group:"Models:" placeholder:"MODEL" reads:"model" help:"A model that flattens curved pages, such as UVDoc. Boxes are then on the flat page."`

	MinSide      count   `group:"Finding text:" placeholder:"N" help:"Raise an image's short side to this (default: 64)."`
	MaxSide      count   `group:"Finding text:" placeholder:"N" help:"Then hold its long side to this (default: search a large image in tiles)."`
	Threshold    share   `group:"Finding text:" placeholder:"T" help:"The score above which a pixel is text (default: 0.3)."`
	BoxThreshold share   `group:"Finding text:" placeholder:"T" help:"The least mean score of a box (default: 0.6, or 0.4 if it reads without doubt)."`
	UnclipRatio  *amount `group:"Finding text:" placeholder:"R" help:"The margin around text (default: 1.5)."`
	MinScore     share   `group:"Finding text:" placeholder:"T" help:"The least score of a line (default: 0)."`
	sessionFlags
}

func (f *ocrFlags) validate() error {
	if f.UnclipRatio != nil && *f.UnclipRatio == 0 { // which vision would take for the default
		return errors.New("--unclip-ratio is 0, want more than that")
	}
	return f.sessionFlags.validate()
}

// reader fetches and opens the models. It takes the command that has these flags, whose outputs must not replace a model.
func (f *ocrFlags) reader(c *console, command any) (reader document.Reader, err error) {
	dictionary, err := readLabels(f.Dict)
	if err != nil {
		return reader, err
	}
	f.Rec = cmp.Or(f.Rec, officialModels+cmp.Or(f.Lang.recognizer, defaultRecognizer))
	if err := c.download(&f.Det, &f.Rec, &f.Cls, &f.Orientation, &f.Unwarp); err != nil {
		return reader, err
	}
	if err := protectInputs(command); err != nil { // again, now that the models have paths
		return reader, err
	}
	open := func(flag, model string, options vision.Options) (predictor *vision.Predictor) {
		if err == nil {
			predictor, err = f.predictor(c, flag, model, options)
		}
		return predictor
	}
	detector := open("--det", f.Det, vision.Options{Task: vision.FindText})
	recognizer := open("--rec", f.Rec, vision.Options{Task: vision.ReadText, Labels: dictionary})
	lineClassifier := open("--cls", f.Cls, vision.Options{Task: vision.Classify})
	pageClassifier := open("--orientation", f.Orientation, vision.Options{Task: vision.Classify})
	if reader.Unwarper = open("--unwarp", f.Unwarp, vision.Options{Task: vision.Unwarp}); err != nil {
		return reader, err
	}
	if reader.OCR, err = vision.NewOCR(detector, recognizer, lineClassifier); err != nil {
		return reader, err
	}
	if reader.OCR, err = reader.OCR.WithOrientation(pageClassifier); err != nil {
		return reader, fmt.Errorf("--orientation: %w", err)
	}
	reader.Options = vision.OCROptions{
		MinSide: int(f.MinSide), MaxSide: int(f.MaxSide), Threshold: float64(f.Threshold), BoxThreshold: float64(f.BoxThreshold),
		UnclipRatio: float64(*cmp.Or(f.UnclipRatio, new(amount))), MinScore: float64(f.MinScore), Workers: f.Threads,
	}
	return reader, reader.OCR.Check(reader.Options)
}

// predictor opens the model of a flag, or returns nil if there is none.
func (f *ocrFlags) predictor(c *console, flag, model string, options vision.Options) (predictor *vision.Predictor, err error) {
	if model == "" {
		return nil, nil
	}
	settings := f.options()
	if f.Threads > 0 && (flag == "--rec" || flag == "--cls") {
		settings.Threads = 1 // the threads go to separate lines
	}
	session, err := f.open(c, model, settings)
	if err == nil {
		predictor, err = newPredictor(session, model, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return predictor, nil
}
