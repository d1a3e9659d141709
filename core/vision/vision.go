// Package vision takes an image in and gives an answer out, as the model's own inference.yml, infer_cfg.yml or
// deploy.yaml describes:
//
//	predictor, err := vision.Load("PP-OCRv5_mobile_rec", vision.Options{})
//	img, err := vision.Decode(file)
//	result, err := predictor.Predict(ctx, img)
package vision

import (
	"context"
	"fmt"
	"image"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
	"github.com/pir/pir/internal/files"
)

// Runner runs a model, as a [*core.Session] does.
type Runner interface {
	Inputs() []core.Port
	Outputs() []core.Port
	Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error)
}

// Predictor is a model, with the steps before and after it. It is safe for concurrent use if its Runner is.
type Predictor struct {
	runner Runner
	feeds  feedNames
	recipe recipe
}

// Load opens the model at a path, as [core.Load] does, in a session of its own.
func Load(path string, options Options) (*Predictor, error) {
	model, err := core.Load(path)
	if err != nil {
		return nil, err
	}
	session, err := core.NewSession(model, options.Session)
	if err != nil {
		return nil, err
	}
	return New(session, files.OS{}, filepath.ToSlash(filepath.Clean(path)), options)
}

// Close closes the predictor's runner, if that has a Close method, as a session does.
func (p *Predictor) Close() error {
	if closer, ok := p.runner.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Task returns the kind of answer that the model gives.
func (p *Predictor) Task() Task { return p.recipe.task }

// New returns a predictor over a runner. It looks for the model's .yml file at fsys and path, which are as for
// [core.LoadFS]. If fsys is nil the options alone describe the model.
func New(runner Runner, fsys fs.FS, path string, options Options) (*Predictor, error) {
	feeds, err := nameFeeds(runner.Inputs())
	if err != nil {
		return nil, err
	}
	r, err := newRecipe(fsys, path, options, feeds)
	if err != nil {
		return nil, err
	}
	p := &Predictor{runner, feeds, *r}
	if r.task == ReadText && len(r.labels) > 0 {
		if err := checkDictionary(r.labels, p.classes()); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// classes returns the last dimension of the first output, which may be unknown.
func (p *Predictor) classes() int {
	outputs := p.runner.Outputs()
	if len(outputs) == 0 || len(outputs[0].Shape) == 0 {
		return tensor.Unknown
	}
	return outputs[0].Shape[len(outputs[0].Shape)-1]
}

// Predict runs the model on an image.
func (p *Predictor) Predict(ctx context.Context, img image.Image) (*Result, error) {
	pixels, err := toRaster(img)
	if err != nil {
		return nil, err
	}
	return p.predict(ctx, pixels, &p.recipe)
}

func (p *Predictor) predict(ctx context.Context, pixels *raster.Image, r *recipe) (*Result, error) {
	f, err := r.prepare(pixels)
	if err != nil {
		return nil, err
	}
	outputs, err := p.run(ctx, r, f)
	if err != nil {
		return nil, err
	}
	return r.decode(f, outputs)
}

func (r *recipe) decode(f *frame, outputs []*tensor.Tensor) (*Result, error) {
	result := &Result{Task: r.task}
	err := tasks[r.task].decode(r, f, outputs, result)
	if err == nil {
		err = result.checkFinite()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.task, err)
	}
	return result, nil
}

func (p *Predictor) run(ctx context.Context, r *recipe, f *frame) ([]*tensor.Tensor, error) {
	return p.runner.Run(ctx, p.feeds.fill(r.normalize(f), f))
}

// fits reports whether the first output has elements, and a shape that the given one admits.
func fits(outputs []*tensor.Tensor, shape ...int) bool {
	return len(outputs) > 0 && outputs[0].Len() > 0 && tensor.Shape(shape).Admits(outputs[0].Shape())
}

func toRaster(img image.Image) (*raster.Image, error) {
	size := img.Bounds().Size()
	if err := checkSize(float64(size.X), float64(size.Y)); err != nil {
		return nil, err
	}
	return raster.From(img), nil
}
