package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// GradientOptions say what a backward model gives. The zero value gives the gradients of the float inputs.
type GradientOptions struct {
	// Of names the inputs and parameters whose gradients are wanted, in place of all the float inputs.
	// It is an error if a stop_gradient lies on every path from one of them to the outputs.
	Of []string
	// KeepOutputs puts the model's own outputs in front of the gradients, so that one run gives both.
	KeepOutputs bool
	// IgnoreStopGradient differentiates through the values that the model marks with stop_gradient.
	IgnoreStopGradient bool
}

// Gradient returns the backward model, which shares m's weights. It has the same inputs, and cotangent.N with the
// dtype and shape of each float output N; its outputs are named NAME@GRAD. Each is the gradient of the sum of the
// outputs' elements, weighted by the cotangents.
//
// A backward model can be differentiated again. The new inputs are then cotangent2.N, then cotangent3.N, and so on.
func (m *Model) Gradient(options GradientOptions) (*Model, error) {
	backward, err := m.differentiated(options, false)
	if err == nil {
		return backward, nil
	}
	// A few ops can be differentiated only at known sizes.
	if backward, errFixed := m.differentiated(options, true); errFixed == nil {
		return backward, nil
	}
	return nil, fmt.Errorf("cannot differentiate: %w", err)
}

// differentiated builds the backward model: for the declared sizes if they are fixed, or else for any, as a session runs it.
func (m *Model) differentiated(options GradientOptions, fixed bool) (*Model, error) {
	backward := m.Clone()
	feeds, declared := backward.ends(op.Feed), m.Inputs()
	for i, f := range feedsOf(m) {
		if fixed {
			feeds[i].Attrs[fixedAttr] = ir.Bool(true)
		} else {
			declareShape(feeds[i], f.admitted)
		}
	}
	differentiate := rewrite.Pass{Name: "differentiate", Run: func(*rewrite.Context) error {
		if err := backward.appendGradients(options, m.Outputs()); err != nil {
			return err
		}
		for i, feed := range feeds {
			declareShape(feed, declared[i].Shape)
		}
		return nil
	}}
	err := backward.apply(nil, []rewrite.Pass{differentiate, passes.DeadCode})
	return backward, cmp.Or(errors.Unwrap(err), err)
}

func (m *Model) appendGradients(options GradientOptions, outputs []Port) error {
	names, sources, err := m.gradientSources(options.Of)
	if err != nil {
		return err
	}
	autodiff.SettleStops(m.Program, m.Registry)
	if options.IgnoreStopGradient {
		autodiff.ClearStops(m.Program)
	} else if err := m.checkNotCutOff(options.Of, sources); err != nil {
		return err
	}
	if err := autodiff.FoldBatchNorms(m.Program, m.Registry); err != nil {
		return err
	}
	if err := autodiff.Protect(m.Program, m.Registry); err != nil {
		return err
	}
	forward, fetches, b := slices.Collect(m.Body.Ops()), m.ends(op.Fetch), m.Builder()
	seeds, cotangents := m.seeds(b, fetches)
	gradients, err := autodiff.Gradients(b, m.Registry, forward, sources, seeds)
	if err != nil {
		return err
	}
	for n, feed := range cotangents {
		declareShape(feed, outputs[n].Shape)
	}
	if !options.KeepOutputs {
		for _, fetch := range fetches {
			fetch.Result(0).ReplaceWith(fetch.Operand(0))
			b.Fail(fetch.Erase())
		}
		fetches = nil
	}
	for i, gradient := range gradients {
		name := names[i] + "@GRAD"
		b.Op("fetch", named(b, gradient, name), name, len(fetches)+i)
	}
	autodiff.SettleStops(m.Program, m.Registry)
	return b.Err()
}

// checkNotCutOff refuses a source that was asked for by name, and whose gradient stop_gradient would make zeros.
func (m *Model) checkNotCutOff(names []string, sources []*ir.Value) error {
	var outputs []*ir.Value
	for _, fetch := range m.ends(op.Fetch) {
		outputs = append(outputs, fetch.Operand(0))
	}
	stops := autodiff.CutOff(m.Registry, outputs)
	for i, name := range names {
		if stop := stops[sources[i]]; stop != nil {
			return &ir.OpError{Op: stop, Err: fmt.Errorf("its stop_gradient cuts %s off from every output; "+
				"to differentiate through it, use --ignore-stop-gradient or the option IgnoreStopGradient", name)}
		}
	}
	return nil
}

// named returns v, or else a copy, under the name by which push_dense finds it even when it is no longer fetched.
func named(b *ir.Builder, v *ir.Value, name string) *ir.Value {
	if v.Name != "" || len(v.Op().Operands()) == 0 {
		v = b.Value("assign", v)
	}
	v.Name = name
	return v
}

// gradientSources returns the values that the names stand for, or else the float feeds.
func (m *Model) gradientSources(names []string) ([]string, []*ir.Value, error) {
	byName, all := map[string]*ir.Value{}, len(names) == 0
	for o := range m.Body.Walk() {
		if name, ok := o.ParameterName(); ok && byName[name] == nil {
			byName[name] = o.Result(0)
		} else if ok {
			o.Result(0).ReplaceWith(byName[name])
		}
	}
	for _, name := range names {
		if v := byName[name]; v != nil {
			m.Body.Insert(v.Op(), m.Body.First())
		}
	}
	for _, feed := range m.ends(op.Feed) {
		byName[port(feed).Name] = feed.Result(0)
		if all && autodiff.Continuous(feed.Result(0).Type) {
			names = append(slices.Clip(names), port(feed).Name)
		}
	}
	if len(names) == 0 {
		return nil, nil, fmt.Errorf("%w: the model has no float input; it has %v", ErrInput, m.Inputs())
	}
	sources := make([]*ir.Value, len(names))
	for i, name := range names {
		if sources[i] = byName[name]; sources[i] == nil {
			return nil, nil, fmt.Errorf("%w: the model has no input or parameter %s", ErrInput, name)
		}
		if !autodiff.Continuous(sources[i].Type) {
			return nil, nil, fmt.Errorf("%w: %s is %v, want floats", ErrInput, name, sources[i].Type)
		}
	}
	return names, sources, nil
}

// seeds adds a feed for the gradient of each float fetch, and returns those by the fetch's position too.
func (m *Model) seeds(b *ir.Builder, fetches []*ir.Op) ([]autodiff.Seed, map[int]*ir.Op) {
	var seeds []autodiff.Seed
	cotangents, prefix, feeds := map[int]*ir.Op{}, m.cotangentPrefix(), m.ends(op.Feed)
	for n, fetch := range fetches {
		v := fetch.Operand(0)
		if v.Type.Kind != ir.Tensor || !autodiff.Continuous(v.Type) {
			continue
		}
		name := fmt.Sprint(prefix, n)
		if len(feeds) > 0 && column(feeds[len(feeds)-1]) > 0 { // a data op has no column, and would be listed among the first
			attrs := ir.Attrs{"name": ir.String(name), "col": ir.Int32(column(feeds[len(feeds)-1]) + 1 + len(seeds))}
			cotangents[n] = b.Insert(ir.NewOp("pd_op.feed", nil, attrs, v.Type.Bare()))
		} else {
			cotangents[n] = b.Op("data", name, []int(v.Type.Shape), v.Type.DType)
		}
		if b.Err() != nil {
			return nil, nil
		}
		// Unlike the ops of most rules, add_n refuses a cotangent of another shape.
		checked := b.Value("add_n", []*ir.Value{cotangents[n].Result(0), b.Value("full_like", v, 0, v.Type.DType)})
		seeds = append(seeds, autodiff.Seed{Value: v, Gradients: []*ir.Value{checked}})
	}
	if len(seeds) == 0 {
		b.Fail(fmt.Errorf("%w: the model has no float output; it has %v", ErrInput, m.Outputs()))
	}
	return seeds, cotangents
}

// cotangentPrefix returns the first of cotangent., cotangent2. and so on that no input's name starts with.
func (m *Model) cotangentPrefix() string {
	prefix := "cotangent."
	for order := 2; slices.ContainsFunc(m.Inputs(), func(p Port) bool { return strings.HasPrefix(p.Name, prefix) }); order++ {
		prefix = fmt.Sprintf("cotangent%d.", order)
	}
	return prefix
}
