package rewrite

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite/internal/formula"
	"github.com/pir/pir/core/tensor"
)

// replace builds the replacement of an op that the rule matches. It returns nil if that needs a number which only a run can tell.
func (m *matcher) replace(root *ir.Op) []*ir.Value {
	var values []*ir.Value
	for o := range m.Replace.Ops() {
		args, known := m.arguments(o)
		if !known {
			m.r.Note("line %d: an argument is not known until the program runs", o.Line)
			return nil
		}
		if o.Name == ir.YieldOp {
			values, _ = args["x"].([]*ir.Value)
			break
		}
		built := m.r.Op(o.Name, args)
		if err := m.r.Err(); err != nil {
			if inner, ok := errors.AsType[*ir.OpError](err); ok {
				err = inner.Err
			}
			m.fail(o.Line, "%s, in place of %s: %w", o.Name, describe(root), err)
		}
		if values = built.Results(); len(values) < len(o.Results()) {
			m.fail(o.Line, "%s has only %d results", o.Name, len(values))
		}
		m.bindResults(goal{o, built})
	}
	return m.checked(root, values)
}

func describe(o *ir.Op) string {
	text := (&ir.OpError{Op: o, Err: errors.New("")}).Error()
	return text[:len(text)-len(": ")]
}

// checked returns nil if the replacement lacks a result that is read, and refuses one of another type.
func (m *matcher) checked(root *ir.Op, values []*ir.Value) []*ir.Value {
	line := m.Replace.Last().Line
	for i, result := range root.Results() {
		switch {
		case result.NumUses() == 0:
		case i >= len(values) || values[i] == nil:
			m.r.Note("line %d: result %d is read, and the replacement has none", line, i)
			return nil
		case !result.Type.Admits(values[i].Type):
			m.fail(line, "it gives %v in place of the %v of %s", values[i].Type, result.Type, describe(root))
		case result.Type.Kind == ir.Tensor:
			got, want := m.r.dims(values[i]), m.r.dims(result)
			if !slices.EqualFunc(got, want, func(x, y dim.Expr) bool { return x.Same(y) || !m.r.analysis.Differ(x, y) }) {
				text := func(dims []dim.Expr) string {
					return formula.Text(formula.List(dims, func(d dim.Expr) any { return d }))
				}
				m.fail(line, "it gives the shape %s in place of the %s of %s", text(got), text(want), describe(root))
			}
		}
	}
	return values[:min(len(values), len(root.Results()))]
}

func (m *matcher) arguments(o *ir.Op) (args ir.Named, known bool) {
	args = ir.Named{}
	for _, p := range m.r.Registry.Lookup(o.Name).Params {
		v := o.Operand(p.Operand)
		switch written := cmp.Or(literalOf(v), o.Attrs[p.Name]); {
		case p.Role == op.Variadic:
			list := slices.Clone(o.Operands()[min(p.Operand, len(o.Operands())):])
			for i := range list {
				if list[i], known = m.operand(o, list[i]); !known {
					return nil, false
				}
			}
			args[p.Name] = list
		case v != nil && (literalOf(v) == nil || p.Role != op.Mutable):
			if args[p.Name], known = m.operand(o, v); !known {
				return nil, false
			}
		case written != nil:
			attr, known := m.attr(o, written)
			if !known {
				return nil, false
			}
			exact, err := m.r.Registry.Coerce(o.Name, p.Name, attr)
			if err != nil {
				m.fail(o.Line, "%w", err)
			}
			args[p.Name] = exact
		}
	}
	return args, true
}

func (m *matcher) attr(o *ir.Op, written ir.Attr) (attr ir.Attr, known bool) {
	value := m.eval(written)
	m.at(o.Line, func() { attr, known = formula.ToAttr(value) })
	return attr, known
}

// operand makes a constant of a literal, with the dtype of the last of the op's other operands.
func (m *matcher) operand(o *ir.Op, v *ir.Value) (*ir.Value, bool) {
	if literalOf(v) == nil {
		return m.values[v], true
	}
	attr, known := m.attr(o, literalOf(v))
	if !known {
		return nil, false
	}
	dtype := tensor.Float32
	for _, other := range o.Operands() {
		if like := m.values[other]; like != nil && like.Type.Kind == ir.Tensor {
			dtype = like.Type.DType
		}
	}
	if list, ok := attr.(ir.Array); ok {
		return m.r.Value("assign_value", []int{len(list)}, dtype, list), true
	}
	return m.r.Value("full", []int{}, attr, dtype), true
}
