package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// buildStep returns the training program. Its outputs are the loss and the length of the gradients.
func buildStep(model *core.Model, options Options) (*core.Model, error) {
	names := slices.Compact(slices.Sorted(slices.Values(options.Parameters)))
	if len(names) == 0 {
		names = Trainable(model)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%w: the model has no parameter to train", core.ErrInput)
	}
	for _, name := range names {
		if model.Params[name] == nil {
			return nil, fmt.Errorf("%w: the model has no weights for a parameter %s", core.ErrInput, name)
		}
	}
	statistics := autodiff.Overwritten(model.Program, model.Registry)
	forward, err := withLoss(model, options.Loss, statistics)
	if err != nil {
		return nil, err
	}
	step, err := forward.Gradient(core.GradientOptions{Of: names, KeepOutputs: true, IgnoreStopGradient: options.IgnoreStopGradient})
	if err != nil {
		return nil, err
	}
	b := step.Builder()
	if err := seedLoss(step, step.Inputs()[len(forward.Inputs()):]); err != nil {
		return nil, err
	}
	outputs := takeOutputs(step)
	loss, updated, gradients := outputs[0], outputs[1:][:len(statistics)], prim.Terms(b, outputs[1+len(statistics):])
	b.Op("fetch", loss, "loss", 0)
	b.Op("fetch", clip(gradients, options).Value, "gradient_norm", 1)
	for i, name := range statistics {
		b.Op("assign_out_", updated[i], parameter(step, name))
	}
	rate := prim.Build(b, "data", rateInput, []int{}, tensor.Float64)
	for i, name := range names {
		cmp.Or[Optimizer](options.Optimizer, Adam{}).update(update{step, name, prim.Of(b, parameter(step, name)), gradients[i], rate})
	}
	return step, b.Err()
}

// withLoss returns a copy whose outputs are the mean of the loss, and then the new values of some parameters.
func withLoss(model *core.Model, loss string, statistics []string) (*core.Model, error) {
	ports := model.Outputs()
	at := slices.IndexFunc(ports, func(p core.Port) bool { return p.Name == loss || loss == "" })
	if at < 0 || !tensor.Floats.Has(ports[at].DType) {
		return nil, fmt.Errorf("%w: the loss must be a float output, and %q is not; the model has %v", core.ErrInput, loss, ports)
	}
	forward := model.Clone()
	b := forward.Builder()
	b.Op("fetch", b.Value("mean", takeOutputs(forward)[at]), "loss", 0)
	for i, name := range statistics {
		b.Op("fetch", parameter(forward, name), name, 1+i)
	}
	seedDropouts(forward, prim.Build(b.Before(forward.Body.First()), "data", stepKey, []int{}, tensor.Int64))
	if err := cmp.Or(b.Err(), forward.Cut(nil, nil)); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(forward.Inputs(), func(p core.Port) bool { return p.Name == stepKey }) {
		forward.Builder().Before(forward.Body.First()).Op("data", stepKey, []int{}, tensor.Int64)
	}
	return forward, nil
}

// seedDropouts makes each mask follow from the number of the step, so that a run that resumes draws the same ones.
func seedDropouts(m *core.Model, step prim.Term) {
	var dropouts []*op.Args
	for o := range m.Body.Walk() {
		if in := m.Registry.Args(o); o.Name == "pd_op.dropout" && !in.Bool("is_test") && !in.Has("seed_tensor") {
			dropouts = append(dropouts, in)
		}
	}
	for i, in := range dropouts {
		seed := step.Times(float64(len(dropouts))).Plus(float64(i + 1)).As(tensor.Int32)
		in.Op.SetOperand(in.Schema.Param("seed_tensor").Operand, seed.Value)
	}
}

// seedLoss replaces the cotangents, of which the loss has the first, with constants.
func seedLoss(m *core.Model, cotangents []core.Port) error {
	for _, o := range slices.Collect(m.Body.Ops()) {
		i := slices.IndexFunc(cotangents, func(p core.Port) bool { return o.Attrs["name"] == ir.String(p.Name) && len(o.Operands()) == 0 })
		if i < 0 {
			continue
		}
		b := m.Builder().Before(o)
		o.Result(0).ReplaceWith(b.Value("full", []int(cotangents[i].Shape), 1-min(i, 1), cotangents[i].DType))
		if err := cmp.Or(b.Err(), o.Erase()); err != nil {
			return err
		}
	}
	return nil
}

// takeOutputs removes the fetches, and returns what they read, in order.
func takeOutputs(m *core.Model) []*ir.Value {
	var fetches []*op.Args
	for o := range m.Body.Ops() {
		if in := m.Registry.Args(o); in != nil && in.Schema.Traits.Has(op.Fetch) {
			fetches = append(fetches, in)
		}
	}
	slices.SortStableFunc(fetches, func(a, b *op.Args) int { return cmp.Compare(a.Int("col"), b.Int("col")) })
	values := make([]*ir.Value, len(fetches))
	for i, fetch := range fetches {
		values[i] = fetch.Value("x")
		fetch.Op.Result(0).ReplaceWith(values[i])
		_ = fetch.Op.Erase() // nothing reads it now
	}
	return values
}

// parameter returns a parameter's value in the outermost block.
func parameter(m *core.Model, name string) *ir.Value {
	for o := range m.Body.Ops() {
		if found, _ := o.ParameterName(); found == name {
			return o.Result(0)
		}
	}
	return m.AddParameter(name, m.Params[name])
}

// clip changes the gradients, and returns the length by which ClipNorm judges them.
func clip(gradients []prim.Term, options Options) prim.Term {
	squares := make([]prim.Term, len(gradients))
	for i, gradient := range gradients {
		if gradients[i] = gradient.Wide(); options.ClipValue > 0 {
			gradients[i] = gradients[i].Map("clip", -options.ClipValue, options.ClipValue)
		}
		squares[i] = gradients[i].Square().Sum(gradient.Axes(), false).As(tensor.Float64)
	}
	norm := prim.Build(gradients[0].Builder(), "add_n", squares).Map("sqrt")
	if limit := options.ClipNorm; limit > 0 {
		factor := norm.Number(limit).Div(norm.Zip("maximum", norm.Number(limit)))
		for i, gradient := range gradients {
			gradients[i] = gradient.Mul(factor.As(gradient.DType()))
		}
	}
	return norm
}
