package core

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// fixedAttr marks a feed whose declared sizes are enforced. Paddle's formats do not keep it.
const fixedAttr = "fixed_shape"

// FixInput declares an input's shape, in which tensor.Unknown leaves a dimension open, and infers the model again.
// A session then refuses other sizes. After an error the model is as it was.
func (m *Model) FixInput(name string, shape ...int) error {
	edited := m.Clone()
	feeds := edited.ends(op.Feed)
	i := slices.IndexFunc(feeds, func(feed *ir.Op) bool { return port(feed).Name == name })
	if i < 0 {
		return fmt.Errorf("%w: the model has no input %s; it has %v", ErrInput, name, m.Inputs())
	}
	if declared := port(feeds[i]); len(shape) != len(declared.Shape) || slices.Min(append([]int{0}, shape...)) < tensor.Unknown {
		return fmt.Errorf("%w: the input %v cannot have the shape %v", ErrInput, declared, tensor.Shape(shape))
	}
	declareShape(feeds[i], slices.Clone(shape))
	feeds[i].Attrs[fixedAttr] = ir.Bool(true)
	if err := edited.Infer(m.Registry); err != nil {
		advice := m.advise(map[string]tensor.Shape{name: shape})
		return fmt.Errorf("%w: the model cannot take %s of shape %v: %w%s", ErrInput, name, tensor.Shape(shape), err, advice)
	}
	m.Program = edited.Program
	return nil
}

// Cut keeps the part of the model between values: inputs become feeds, and outputs, if any are given, replace
// the fetches. What is no longer needed is removed, feeds too. A value is named as in the text form ("%12"), or by
// its legacy variable, feed, fetch or parameter. After an error the model is as it was.
func (m *Model) Cut(inputs, outputs []string) error {
	edited := m.Clone()
	values := make([]*ir.Value, len(inputs)+len(outputs))
	for i, name := range slices.Concat(inputs, outputs) {
		var err error
		if values[i], err = edited.findTensor(name); err != nil {
			return err
		}
	}
	if len(outputs) > 0 {
		if err := edited.replaceFetches(outputs, values[len(inputs):]); err != nil {
			return err
		}
	}
	for i, name := range inputs {
		edited.newFeed(values[i], name)
	}
	if err := edited.apply(nil, []rewrite.Pass{passes.DeadCode}); err != nil {
		return err
	}
	for _, feed := range edited.ends(op.Feed) {
		_ = feed.Erase() // which refuses the feeds that are still read
	}
	m.Program = edited.Program
	return nil
}

// replaceFetches fetches each value right after it is computed, before any in-place op can overwrite it.
func (m *Model) replaceFetches(names []string, values []*ir.Value) error {
	old := m.ends(op.Fetch)
	b := m.Builder()
	for col, v := range values {
		if fetch := b.Op("fetch", v, names[col], col); fetch != nil {
			m.Body.Insert(fetch, v.Op().Next())
		}
	}
	for _, fetch := range old {
		fetch.Result(0).ReplaceWith(fetch.Operand(0))
		b.Fail(fetch.Erase())
	}
	return b.Err()
}

func (m *Model) findTensor(name string) (*ir.Value, error) {
	v, err := m.Find(name)
	for o := range m.Body.Ops() {
		if v == nil && slices.Contains([]ir.Attr{o.Attrs["name"], o.Attrs["output_name"], o.Attrs["parameter_name"]}, ir.Attr(ir.String(name))) {
			if v = o.Operand(0); v == nil {
				v = o.Result(0)
			}
		}
	}
	switch {
	case v == nil:
		return nil, err
	case v.Block() != m.Body:
		return nil, fmt.Errorf("%s is inside the body of %s, where it cannot be reached", name, v.Block().Parent().Name)
	case v.Type.Kind != ir.Tensor:
		return nil, fmt.Errorf("%s is %v, want a tensor", name, v.Type)
	}
	return v, nil
}
