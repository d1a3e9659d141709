package vision

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

// recipe is all that happens before and after a model.
type recipe struct {
	task  Task
	steps []step
	// guessed says that neither a file nor the options gave the steps.
	guessed bool
	bgr     bool
	// mean and std apply to levels from 0 to 255, and are in the model's order of channels.
	mean, std [raster.Channels]float64
	labels    []string
	topK      int
	threshold float64
	text      textRules
	heads     headRules
	// cellsOfImage says that a table model gives its boxes as shares of the image, not of the padded tensor.
	cellsOfImage bool
	// relative says that boxes come as shares of the image's sides.
	relative bool
}

// unit is the level that a model with inputs from 0 to 1 sees as 1.
const unit = 255

var (
	imageNetMean = []float64{0.485, 0.456, 0.406}
	imageNetStd  = []float64{0.229, 0.224, 0.225}
	half         = []float64{0.5}
)

// A task is a kind of model: how its outputs are decoded, and what Paddle's models of that kind mostly take.
type task struct {
	decode    func(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error
	mean, std []float64
	bgr       bool
	threshold float64
	// steps are for a model with no file, which declares an input of that size. Either side may be unknown.
	steps func(width, height int) []step
}

var tasks = map[Task]task{
	Classify: classification,
	Detect:   detection,
	Segment:  segmentation,
	FindText: textDetection,
	ReadText: textRecognition,
	Table:    tableStructure,
	Unwarp:   unwarping,
	Raw:      raw,
}

// newRecipe lays the model's file over the task's defaults, and the options over both.
func newRecipe(fsys fs.FS, model string, options Options, feeds feedNames) (*recipe, error) {
	file, err := findSettings(fsys, model)
	if err != nil {
		return nil, err
	}
	var r *recipe
	switch {
	case file != nil:
		if r, err = file.recipe(options.Task); err != nil {
			return nil, fmt.Errorf("%s: %w", file.path, err)
		}
		if cmp.Or(options.Task, r.task) != r.task {
			return nil, fmt.Errorf("%s: the model's task is %s, want %s", file.path, r.task, options.Task)
		}
	case options.Task == "":
		return nil, ErrNoTask
	case tasks[options.Task].decode == nil:
		return nil, fmt.Errorf("the task is %q, want one of %v", options.Task, slices.Sorted(maps.Keys(tasks)))
	default:
		r = defaultRecipe(options.Task)
		r.steps, r.guessed = tasks[options.Task].steps(feeds.image.Shape[3], feeds.image.Shape[2]), true
	}
	r.relative = len(feeds.facts) == 0 // such a model cannot know the image's size
	return r, options.override(r)
}

func defaultRecipe(task Task) *recipe {
	usual := tasks[task]
	r := &recipe{task: task, bgr: usual.bgr, topK: 5, threshold: usual.threshold, text: defaultTextRules, heads: defaultHeadRules}
	r.mean, r.std = perChannel(usual.mean, unit), perChannel(usual.std, unit)
	return r
}

// toDeclaredSize stretches an image to the model's input, if the size of that is known.
func toDeclaredSize(width, height int) []step {
	if checkSides(width, height) != nil {
		return nil
	}
	return []step{stretch(width, height, raster.Linear)}
}

// setNorm takes whichever of mean and std are given, in units of the given number of levels.
func (r *recipe) setNorm(mean, std []float64, levels float64) error {
	for _, values := range [][]float64{mean, std} {
		if len(values) > 1 && len(values) != raster.Channels {
			return fmt.Errorf("the mean or deviation is %v, want 1 number or %d", values, raster.Channels)
		}
	}
	if len(mean) > 0 {
		r.mean = perChannel(mean, levels)
	}
	if len(std) > 0 {
		r.std = perChannel(std, levels)
	}
	for c := range raster.Channels {
		if !finite(r.mean[c]) || !finite(r.std[c]) || r.std[c] == 0 {
			return fmt.Errorf("a mean of %.3g and a deviation of %.3g give no finite values", r.mean[c]/levels, r.std[c]/levels)
		}
	}
	return nil
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func perChannel(values []float64, levels float64) (all [raster.Channels]float64) {
	for c := range all {
		all[c] = values[c%len(values)] * levels
	}
	return all
}
