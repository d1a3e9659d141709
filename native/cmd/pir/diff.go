package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/native/internal/modeldiff"
)

type diffCommand struct {
	A      string  `arg:"" help:"A model, as for run."`
	B      string  `arg:"" optional:"" help:"Another model. Without it, A is run unoptimized in float32 on the CPU, and then as the flags say."`
	Image  string  `arg:"" optional:"" help:"An image to run them on, prepared as A's .yml file says."`
	Inputs string  `placeholder:"IN.npz" help:"An array for each feed, by name."`
	Rtol   *amount `placeholder:"R" help:"The relative tolerance (default: 1e-3)."`
	Atol   *amount `placeholder:"A" help:"The absolute tolerance (default: 1e-4 times a value's largest magnitude, if that is above 1)."`
	jsonFlag
	imageFlags `group:"Images:"`
	sessionFlags
}

func (d *diffCommand) validate() error {
	if d.Image == "" && isImageFile(d.B) {
		d.B, d.Image = "", d.B
	}
	switch {
	case d.Sandbox || d.Draw != "":
		return errors.New("--sandbox and --draw do not go with diff")
	case d.Image == "" && !reflect.ValueOf(d.imageFlags).IsZero():
		return errors.New("the flags for images need an IMAGE")
	case d.Image != "" && d.Inputs != "":
		return errors.New("--inputs does not go with an image")
	}
	return d.sessionFlags.validate()
}

func isImageFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it was only read
	head := make([]byte, 1024)
	n, _ := file.ReadAt(head, 0) // a folder has no contents, and a short file has fewer
	return vision.IsImage(head[:n])
}

func (d *diffCommand) download(c *console) error {
	if d.B == "" {
		return c.download(&d.A)
	}
	return c.download(&d.A, &d.B)
}

func (d *diffCommand) Run(c *console) error {
	a, err := core.Load(d.A, d.customOps...)
	if err != nil {
		return err
	}
	inputs, runs, err := d.inputs(c, a)
	if err != nil {
		return err
	}
	var report *diffReport
	if d.B == "" {
		report, err = d.compareRuns(c, a, inputs, runs)
	} else {
		report, err = d.compareModels(c, a, inputs, runs)
	}
	if err != nil {
		return err
	}
	if d.JSON {
		return cmp.Or(c.printJSON(report), report.verdict())
	}
	report.print(c)
	return report.verdict()
}

// inputs also reports whether there is anything to run on.
func (d *diffCommand) inputs(c *console, model *core.Model) (map[string]*tensor.Tensor, bool, error) {
	switch {
	case d.Image != "":
		inputs, err := d.prepareImage(c, model)
		return inputs, true, err
	case d.Inputs == "" && (d.B != "" || len(d.Passes)+len(d.Rules) > 0):
		return nil, false, nil
	}
	inputs, err := readInputs(d.Inputs, model.Inputs())
	return inputs, true, err
}

// inputTrap is a model that only notes what it is given.
type inputTrap struct {
	*core.Model
	inputs map[string]*tensor.Tensor
}

func (t *inputTrap) Run(_ context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	t.inputs = map[string]*tensor.Tensor{}
	for name, input := range inputs {
		t.inputs[name] = input.Clone()
	}
	return nil, errors.ErrUnsupported
}

func (d *diffCommand) prepareImage(c *console, model *core.Model) (map[string]*tensor.Tensor, error) {
	options, err := d.visionOptions()
	if err != nil {
		return nil, err
	}
	trap := &inputTrap{Model: model}
	predictor, err := newPredictor(trap, d.A, options)
	if errors.Is(err, vision.ErrNoTask) {
		return nil, fmt.Errorf("%w with --task", err)
	} else if err != nil {
		return nil, err
	}
	img, err := readFile(d.Image, vision.Decode)
	if err != nil {
		return nil, err
	}
	if _, err := predictor.Predict(c.ctx, img); trap.inputs == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s gives the model nothing to run on", d.Image))
	}
	return trap.inputs, nil
}

// compareModels runs both in the same way.
func (d *diffCommand) compareModels(c *console, a *core.Model, inputs map[string]*tensor.Tensor, runs bool) (*diffReport, error) {
	b, err := core.Load(d.B, d.customOps...)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.rewrite(c, a), d.rewrite(c, b)); err != nil {
		return nil, err
	}
	match := modeldiff.Compare(a, b)
	report := newDiffReport(match)
	if !runs {
		return report, nil
	}
	asItIs := func(*core.Model) error { return nil }
	return report, report.measure(c, match, match.Values(inputs, nil),
		fetching(d.A, a, inputs, asItIs, d.options()), fetching(d.B, b, inputs, asItIs, d.options()), d.tolerance())
}

// compareRuns takes the plainest run of a model for the reference.
func (d *diffCommand) compareRuns(c *console, model *core.Model, inputs map[string]*tensor.Tensor, runs bool) (*diffReport, error) {
	for i, o := range slices.Collect(model.Body.Walk()) {
		o.Line = i + 1
	}
	rewritten := model.Clone()
	if err := d.rewrite(c, rewritten); err != nil {
		return nil, err
	}
	report := newDiffReport(modeldiff.Compare(model, rewritten))
	if !runs {
		return report, nil
	}
	lasting, err := d.lastingLines(rewritten)
	if err != nil {
		return nil, err
	}
	quiet := &console{ctx: c.ctx, out: c.out, log: io.Discard} // the passes have had their say
	same := modeldiff.Compare(model, model)
	return report, report.measure(c, same, same.Values(inputs, func(o *ir.Op) bool { return lasting[o.Line] }),
		fetching("the reference run", model, inputs, func(*core.Model) error { return nil }, core.Options{Unoptimized: true, Threads: d.Threads}),
		fetching(d.A, model, inputs, func(cut *core.Model) error { return d.rewrite(quiet, cut) }, d.options()), d.tolerance())
}

// lastingLines returns the lines of the ops that end some fused work, or are not fused. To fetch the result of any
// other would keep it from being fused, and so hide what is being compared.
func (d *diffCommand) lastingLines(model *core.Model) (map[int]bool, error) {
	if !d.Unoptimized {
		optimize, err := core.Passes("optimize")
		if err != nil {
			return nil, err
		}
		model = model.Clone()
		if err := model.Apply(optimize...); err != nil {
			return nil, err
		}
	}
	lines := map[int]bool{}
	for o := range model.Body.Ops() {
		lines[o.Line] = lines[o.Line] || len(o.Operands()) > 0
	}
	return lines, nil
}

// fetching returns the function that cuts a model after some values, rewrites it, and runs it.
func fetching(name string, model *core.Model, inputs map[string]*tensor.Tensor, rewrite func(*core.Model) error, options core.Options) modeldiff.Run {
	run := func(ctx context.Context, labels []string) ([]*tensor.Tensor, error) {
		cut := model.Clone()
		if err := cmp.Or(cut.Cut(nil, labels), rewrite(cut)); err != nil {
			return nil, err
		}
		session, err := core.NewSession(cut, options)
		if err != nil {
			return nil, err
		}
		defer session.Close() //nolint:errcheck // it cannot fail
		fed := maps.Clone(inputs)
		for _, port := range model.Inputs() { // of which the cut may have dropped some
			delete(fed, port.Name)
		}
		for _, port := range session.Inputs() {
			if input := inputs[port.Name]; input != nil {
				fed[port.Name] = widened(input, port.DType)
			}
		}
		return session.Run(ctx, fed)
	}
	return func(ctx context.Context, labels []string) ([]*tensor.Tensor, error) {
		values, err := run(ctx, labels)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return values, nil
	}
}

func (d *diffCommand) tolerance() conformance.Tolerance {
	return overridden(conformance.DefaultTolerance, d.Rtol, d.Atol)
}
