// Package train changes a model's parameters by gradient descent. A [Trainer] compiles the model, its backward pass,
// the clipping and the optimizer into one program, so a step is one run of one session.
package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Options say what is trained, and how. Only Rate is needed.
type Options struct {
	// Loss names the output whose mean is minimized. The default is the first.
	Loss string
	// Parameters names those that are trained. The default is all that [Trainable] lists.
	Parameters []string
	// Optimizer is Adam{} by default.
	Optimizer Optimizer
	// Rate gives the learning rate of each step.
	Rate Schedule
	// ClipValue, unless it is 0, bounds the magnitude of each element of the gradients.
	ClipValue float64
	// ClipNorm, unless it is 0, then scales the gradients down to at most this length, taken over all of them together.
	ClipNorm float64
	// IgnoreStopGradient is as in [core.GradientOptions].
	IgnoreStopGradient bool
	// Session says how steps run. Its Fetch and Mutable must be empty.
	Session core.Options
}

// A Trainer holds the parameters and the optimizer's state. It is not safe for concurrent use.
type Trainer struct {
	session *core.Session
	rate    Schedule
	// own lists the model's parameters among those of the session.
	own   []string
	steps int
}

// The names that a training program adds to those of the model.
const (
	rateInput = "@learning_rate"
	stepKey   = "@step"
)

// New compiles the step. It does not change the model.
func New(model *core.Model, options Options) (*Trainer, error) {
	switch {
	case options.Rate == nil:
		return nil, errors.New("the options have no Rate: give a schedule, such as train.Constant(0.001)")
	case !(options.ClipNorm >= 0 && options.ClipValue >= 0):
		return nil, fmt.Errorf("ClipNorm is %v and ClipValue is %v, want 0 (no clipping) or more", options.ClipNorm, options.ClipValue)
	case len(options.Session.Fetch)+len(options.Session.Mutable) > 0:
		return nil, errors.New("a trainer's session takes neither Fetch nor Mutable")
	}
	program, err := buildStep(model, options)
	if err != nil {
		return nil, err
	}
	session, err := core.NewSession(program, options.Session)
	if err != nil {
		return nil, err
	}
	t := &Trainer{session: session, rate: options.Rate}
	for name := range session.Parameters() {
		if model.Params[name] != nil {
			t.own = append(t.own, name)
		}
	}
	return t, nil
}

// Step trains on a batch, which has a tensor for each input that the loss needs, and returns the loss from before the update.
// After an error nothing has changed. That is [core.ErrNotFinite] if the loss or a gradient is a NaN or an infinity.
func (t *Trainer) Step(ctx context.Context, batch map[string]*tensor.Tensor) (float64, error) {
	rate := t.rate(t.steps)
	if !(rate >= 0 && rate <= math.MaxFloat32) {
		return 0, fmt.Errorf("the learning rate of step %d is %v, want a finite one of 0 or more", t.steps, rate)
	}
	inputs := map[string]*tensor.Tensor{rateInput: tensor.Scalar(rate), stepKey: tensor.Scalar(int64(t.steps))}
	maps.Copy(inputs, batch)
	before := t.session.Parameters()
	outputs, err := t.session.Run(ctx, inputs)
	if err != nil {
		return 0, err
	}
	loss, norm := tensor.Values[float64](outputs[0])[0], tensor.Values[float64](outputs[1])[0]
	if sum := loss + norm; math.IsNaN(sum) || math.IsInf(sum, 0) {
		err := fmt.Errorf("%w: in step %d the loss is %v, and the length of the gradients is %v", core.ErrNotFinite, t.steps, loss, norm)
		return loss, errors.Join(err, t.session.SetParameters(before))
	}
	t.steps++
	return loss, nil
}

// Steps returns the number of steps taken, with those of a checkpoint that was restored.
func (t *Trainer) Steps() int { return t.steps }

// Parameters returns the model's parameters that training changes, with the running statistics of its batch norms
// if those are in training mode. Copy them into a model's Params to run or save it. The tensors must not be changed.
func (t *Trainer) Parameters() map[string]*tensor.Tensor {
	values := t.session.Parameters()
	maps.DeleteFunc(values, func(name string, _ *tensor.Tensor) bool { return !slices.Contains(t.own, name) })
	return values
}

// Close lets go of the session.
func (t *Trainer) Close() error { return t.session.Close() }

// Trainable returns the sorted names of a model's float parameters, less the running statistics of batch norms
// and those that Paddle marks as not trainable.
func Trainable(model *core.Model) []string {
	names := map[string]bool{}
	for o := range model.Body.Walk() {
		name, ok := o.ParameterName()
		if !ok || !o.Used() || !tensor.Floats.Has(o.Result(0).Type.DType) {
			continue
		}
		frozen := slices.Contains(ir.AsArray(o.Attrs["trainable"]), ir.Attr(ir.Bool(false)))
		isStatistic := slices.ContainsFunc(o.Result(0).Uses(), func(use ir.Use) bool {
			in := model.Registry.Args(use.Op)
			return in != nil && in.Schema.Param("trainable_statistics") != nil && (in.Value("mean") == o.Result(0) || in.Value("variance") == o.Result(0))
		})
		if !frozen && !isStatistic {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
