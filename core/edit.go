package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// FoldShapes turns the sizes that [Model.FixInput] has fixed into constants, with all that is computed from them, and
// keeps only the branches that they choose. If every input is fixed, the only ops that still read a shape are those after
// an op whose sizes depend on data. The program is then right for no other sizes. After an error the model is as it was.
func (m *Model) FoldShapes() error {
	edited, feeds := m.Clone(), feedsOf(m)
	for i, o := range edited.ends(op.Feed) {
		declareShape(o, feeds[i].admitted)
	}
	if err := edited.Apply(passes.SettleSizes); err != nil {
		return err
	}
	for i, o := range edited.ends(op.Feed) {
		declareShape(o, feeds[i].Shape)
	}
	if err := edited.Infer(m.Registry); err != nil {
		return err
	}
	m.Program = edited.Program
	return nil
}

// Cut keeps the part of the model between values: inputs become feeds, and outputs, if any are given, replace
// the fetches. What is no longer needed is removed, feeds too. A value is named as in the text form ("%12"), or by
// its legacy variable, feed, fetch or parameter. The new port has that name too, or another if it is written as
// "features=%12". After an error the model is as it was.
func (m *Model) Cut(inputs, outputs []string) error {
	edited := m.Clone()
	names := slices.Concat(inputs, outputs)
	values := make([]*ir.Value, len(names))
	for i, text := range names {
		var err error
		if names[i], values[i], err = edited.findPort(text); err != nil {
			return err
		}
	}
	renamed := !slices.Equal(names, slices.Concat(inputs, outputs))
	inputs, outputs = names[:len(inputs)], names[len(inputs):]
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
	if renamed {
		if err := cmp.Or(distinctNames("inputs", edited.Inputs()), distinctNames("outputs", edited.Outputs())); err != nil {
			return err
		}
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

func distinctNames(what string, ports []Port) error {
	seen := map[string]bool{}
	for _, p := range ports {
		if seen[p.Name] {
			return fmt.Errorf("two %s would be called %s", what, p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

// findPort reads VALUE or NAME=VALUE.
func (m *Model) findPort(text string) (name string, v *ir.Value, err error) {
	name, value, named := strings.Cut(text, "=")
	if v, err = m.findTensor(text); err == nil || !named {
		return text, v, err
	}
	if name == "" || name[0] == '%' {
		return "", nil, fmt.Errorf("%q must give the new name first, as in features=%%12", text)
	}
	v, err = m.findTensor(value)
	return name, v, err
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
