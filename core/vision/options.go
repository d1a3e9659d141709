package vision

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/vision/internal/raster"
	"github.com/pir/pir/internal/files"
)

// Task is the kind of answer that a model gives.
type Task string

// The tasks.
const (
	Classify Task = "classify"  // the likeliest classes of the whole image
	Detect   Task = "detect"    // objects and their boxes
	Segment  Task = "segment"   // a class for each pixel
	FindText Task = "find-text" // the boxes of lines of text, by DB
	ReadText Task = "read-text" // the text of one line, by CTC
	Table    Task = "table"     // the rows, columns and cells of a table
	Unwarp   Task = "unwarp"    // a photographed page, made flat
	Raw      Task = "raw"       // the model's own outputs, for a task of yours to decode
)

// ErrNoTask is the error for a model that has neither a .yml file nor [Options.Task].
var ErrNoTask = errors.New("the model has no inference.yml, infer_cfg.yml or deploy.yaml, so its task must be given")

// Options describe a model that has no .yml file, or override the file. What is left zero comes from the file or,
// without one, is what Paddle's own models for the task use.
type Options struct {
	// Task is needed without a file. With one, it must be the file's, or Raw.
	Task Task `json:"task"`
	// Width and Height are the size to which an image is stretched. A line of text keeps its proportions,
	// and is padded to Width if it is shorter.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Mean and Std normalise values from 0 to 1. They hold one number, or one for each of the model's channels.
	Mean []float64 `json:"mean"`
	Std  []float64 `json:"std"`
	// Channels is their order: "rgb" or "bgr".
	Channels string `json:"channels"`
	// Labels names the classes. For ReadText it is the dictionary, without the blank.
	Labels []string `json:"labels"`
	// TopK is how many classes Classify gives.
	TopK int `json:"topK"`
	// Threshold is the least score of a box, for Detect and FindText.
	Threshold float64 `json:"threshold"`
	// Session holds the options of the session that [Load] opens.
	Session core.Options `json:"-"`
}

// override lays the options over a recipe.
func (o Options) override(r *recipe) error {
	if o.Width != 0 || o.Height != 0 {
		if err := checkSides(o.Width, o.Height); err != nil {
			return err
		}
		r.steps, r.guessed = []step{stretch(o.Width, o.Height, raster.Linear)}, false
		if r.task == ReadText {
			r.steps = []step{fitLine(o.Width, o.Height)}
		}
	}
	if !slices.Contains([]string{"", "rgb", "bgr"}, o.Channels) {
		return fmt.Errorf("the order of channels is %q, want rgb or bgr", o.Channels)
	}
	if o.TopK < 0 {
		return fmt.Errorf("the number of classes to give is %d, want 1 or more", o.TopK)
	}
	if err := cmp.Or(checkShare("the mean", o.Mean...), checkShare("the deviation", o.Std...), checkShare("the threshold", o.Threshold)); err != nil {
		return err
	}
	if o.Channels != "" {
		r.bgr = o.Channels == "bgr"
	}
	if len(o.Labels) > 0 {
		r.labels = slices.Clone(o.Labels)
	}
	r.topK, r.threshold = cmp.Or(o.TopK, r.topK), cmp.Or(o.Threshold, r.threshold)
	return r.setNorm(o.Mean, o.Std, unit)
}

func checkShare(what string, values ...float64) error {
	for _, v := range values {
		if !(v >= 0 && v <= 1) {
			return fmt.Errorf("%s is %v, want a number from 0 to 1", what, v)
		}
	}
	return nil
}

// maxTextBytes is the size of the largest .yml file or list of labels.
const maxTextBytes = 4 << 20

// ReadLabels reads labels or a dictionary, with one entry on each line. Spaces at the end of a line are dropped,
// but a line of nothing else is the entry for the space. Empty lines at the end of the file are not entries.
func ReadLabels(r io.Reader) ([]string, error) {
	text, err := readUnicode(r)
	if err != nil {
		return nil, err
	}
	text = strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	if text == "" {
		return nil, errors.New("the file is empty, want one entry on each line")
	}
	labels := strings.Split(text, "\n")
	for i, label := range labels {
		if label != "" {
			labels[i] = cmp.Or(strings.TrimRight(label, " \t"), " ")
		}
	}
	return labels, nil
}

// readUnicode reads UTF-8, or the UTF-16 that Windows writes, and drops a byte-order mark.
func readUnicode(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxTextBytes:
		return "", fmt.Errorf("the file is past the limit of %d MiB", maxTextBytes>>20)
	case !utf8.Valid(data) || slices.Contains(data, 0):
		return "", errors.New("the file is not Unicode text: save it as UTF-8")
	}
	return string(data), files.CheckPlaceholder(data)
}
