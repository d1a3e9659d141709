package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/pir/pir/core/vision/internal/raster"
)

// OCR finds the lines of text in an image and reads them. It is safe for concurrent use if its runners are.
type OCR struct {
	detector, recognizer *Predictor
	// lineClassifier and pageClassifier say how a line and a page are turned. Either may be nil.
	lineClassifier, pageClassifier *Predictor
	// lineSize is the size to which the recognizer pads a short line.
	lineSize image.Point
}

// OCROptions hold for one call. What is left zero has the default in brackets, whatever the detector's .yml file says.
type OCROptions struct {
	// MinSide (64) is the length to which an image's short side is raised for the detector.
	MinSide int `json:"minSide"`
	// MaxSide (none) is the length to which its long side is then held. A large image is searched in tiles.
	MaxSide int `json:"maxSide"`
	// Threshold (0.3) is the score above which a pixel is text, and BoxThreshold (0.6) the least mean score of a box.
	// Unless that is set, a box that scores 0.4 is kept too if it reads without doubt, as a lone digit in a table may.
	Threshold    float64 `json:"threshold"`
	BoxThreshold float64 `json:"boxThreshold"`
	// UnclipRatio (1.5) sets the margin around the text.
	UnclipRatio float64 `json:"unclipRatio"`
	// MinScore (0) is the least score of a line that is given.
	MinScore float64 `json:"minScore"`
	// PixelAspect (1) is a pixel's height over its width, such as 2.08 in a fax of standard resolution.
	PixelAspect float64 `json:"pixelAspect"`
	// Dictionary takes the place of the recognizer's own.
	Dictionary []string `json:"dictionary"`
	// TwoTiles cuts a page that would fit in one tile in two, for a [Scan] whose runners have one thread each.
	// The detector's scores depend a little on all that it sees, so a box may move by a pixel.
	TwoTiles bool `json:"-"`
	// Workers (GOMAXPROCS) is the most lines that are read at once.
	Workers int `json:"workers"`
	// Progress, if it is set, is told when the lines have been found and as each has been read, one call at a time.
	Progress func(read, found int) `json:"-"`
}

// NewOCR joins a FindText and a ReadText predictor. The orientation classifier, which may be nil, is a Classify predictor
// whose class 1 says that a line is upside down on its page. Such a line is turned if it then reads better.
func NewOCR(detector, recognizer, classifier *Predictor) (*OCR, error) {
	if detector == nil || recognizer == nil {
		return nil, errors.New("OCR needs a model that finds text and one that reads it")
	}
	if err := cmp.Or(detector.does(FindText), recognizer.does(ReadText), classifier.does(Classify)); err != nil {
		return nil, err
	}
	shortest, err := recognizer.recipe.prepare(raster.New(1, 1))
	if err != nil {
		return nil, err
	}
	o := &OCR{detector: detector, recognizer: recognizer, lineClassifier: classifier, lineSize: shortest.padded}
	if classifier == nil {
		return o, nil
	}
	if classes := classifier.classes(); classes > 2 {
		return nil, fmt.Errorf("the model that turns lines has %d classes, want 2", classes)
	}
	if classifier.recipe.guessed { // PaddleOCR 2's classifier has no file, and is not fed the size that it declares
		o.lineClassifier = new(*classifier)
		o.lineClassifier.recipe = *defaultRecipe(ReadText)
		o.lineClassifier.recipe.task, o.lineClassifier.recipe.steps = Classify, []step{fitLineWithin(192, 192, defaultLineHeight)}
	}
	return o, nil
}

// WithOrientation returns an OCR in which a model, and not the text, decides how a page is turned. It is a Classify predictor,
// such as PP-LCNet_x1_0_doc_ori, whose classes 0 to 3 count the page's quarter turns clockwise.
func (o *OCR) WithOrientation(classifier *Predictor) (*OCR, error) {
	if err := classifier.does(Classify); err != nil {
		return nil, err
	}
	if classifier != nil && classifier.classes() > 0 && classifier.classes() != 4 {
		return nil, fmt.Errorf("the model that turns pages has %d classes, want 4", classifier.classes())
	}
	oriented := *o
	oriented.pageClassifier = classifier
	return &oriented, nil
}

// TurnsLines reports whether it has an orientation classifier for lines.
func (o *OCR) TurnsLines() bool { return o.lineClassifier != nil }

func (p *Predictor) does(task Task) error {
	if p != nil && p.recipe.task != task {
		return fmt.Errorf("a model's task is %s, want %s", p.recipe.task, task)
	}
	return nil
}

// Check reports the error that Read would give for these options with any image.
func (o *OCR) Check(options OCROptions) error {
	_, _, err := o.recipes(options)
	return err
}

func (o *OCR) recipes(options OCROptions) (detection, recognition *recipe, err error) {
	const maxPixelAspect = 8
	detection, recognition = new(o.detector.recipe), new(o.recognizer.recipe)
	detection.steps = nil // a Scan scales the image and cuts it into tiles
	detection.text.threshold, detection.text.unclip, detection.threshold = defaultTextRules.threshold, defaultTextRules.unclip, faintBoxThreshold
	if len(options.Dictionary) > 0 {
		recognition.labels = options.Dictionary
	}
	if aspect := cmp.Or(options.PixelAspect, 1); !(aspect >= 1.0/maxPixelAspect && aspect <= maxPixelAspect) {
		return nil, nil, fmt.Errorf("a pixel is %.3g times as high as wide, want 1/%d to %[2]d", aspect, maxPixelAspect)
	}
	return detection, recognition, cmp.Or(
		checkSides(cmp.Or(options.MinSide, defaultMinSide), cmp.Or(options.MaxSide, maxSide)),
		detection.setTextRules(options.Threshold, options.BoxThreshold, options.UnclipRatio),
		checkShare("the least score", options.MinScore),
		checkDictionary(recognition.labels, o.recognizer.classes()),
	)
}

// Read returns the lines of [OCR.ReadPage].
func (o *OCR) Read(ctx context.Context, img image.Image, options OCROptions) ([]Line, error) {
	page, err := o.ReadPage(ctx, img, options)
	if err != nil {
		return nil, err
	}
	return page.Lines, nil
}

// ReadPage finds how an image is turned and reads its lines. Boxes in which nothing can be read are left out.
func (o *OCR) ReadPage(ctx context.Context, img image.Image, options OCROptions) (*Page, error) {
	scan, err := o.Scan(img, options)
	if err != nil {
		return nil, err
	}
	page, err := scan.DetectAll(ctx)
	if err != nil {
		return nil, err
	}
	if err := scan.RecognizeAll(ctx, page, nil); err != nil {
		return nil, err
	}
	scan.Finish(page)
	return page, nil
}
