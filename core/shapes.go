package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// Expr is an integer expression of symbols, such as (x_3 + 3) // 8, or a condition on them. It is written as in Python.
type Expr struct{ e dim.Expr }

// String returns the expression.
func (e Expr) String() string { return e.e.String() }

// Int returns the expression's value if it is a number.
func (e Expr) Int() (int, bool) { return e.e.Int() }

// Symbol returns the expression's name if it is a symbol.
func (e Expr) Symbol() (string, bool) { return e.e.Name() }

// Symbols returns the names in the expression, sorted.
func (e Expr) Symbols() []string { return e.e.Symbols() }

// Eval computes the expression from the sizes of its symbols; a condition gives 1 or 0. It reports false if a size is missing.
func (e Expr) Eval(sizes map[string]int) (int, bool) { return e.e.Eval(sizes) }

// Constraint is something that a model needs of its inputs' sizes.
type Constraint struct {
	Condition Expr
	// Words says the same for a person, as in "x_2 is a multiple of 32".
	Words string
	// Op is the first op that needs it.
	Op *ir.Op
}

// RunTimeSize is a symbol for a size that only a run can tell: it depends on data, changes in a loop, or comes from an op without a rule.
type RunTimeSize struct {
	Symbol string
	Op     *ir.Op
}

// Shapes holds the dimensions of a model's values as expressions of its inputs' sizes, none of which may be 0.
// It describes the program as it was when [Model.Shapes] was called.
type Shapes struct {
	// Inputs and Outputs hold the dimensions of the model's ports, in order. Each of an input's is a number or a symbol.
	Inputs, Outputs [][]Expr
	// Constraints all hold for any sizes that the model can take. If Unruled is empty, the model fails on no other sizes,
	// except for what its data decides and for the limits of memory.
	Constraints []Constraint
	// Assumed are the conditions under which the values have the ranks that are given. There are none unless an op
	// such as squeeze meets a dimension that may be 1 or not.
	Assumed []Constraint
	// RunTime lists the symbols that are not an input's.
	RunTime []RunTimeSize
	// Unruled lists, by name, the ops that have no rule for the symbols that they meet.
	Unruled []string

	// model is a copy without in-place ops, and twins maps the caller's values to its.
	model       *Model
	twins       ir.Mapping
	analysis    *symbolic.Analysis
	constraints []symbolic.Constraint
}

// Shapes works out the dimensions of every value. An unknown dimension of an input is a symbol, such as x_2 for axis 2 of x.
// Named may give some inputs other dimensions, each a number or a name, as in {"x": {"N", "3", "H", "W"}};
// "-1" there stands for the usual symbol. Dimensions of one name are equal.
func (m *Model) Shapes(named map[string][]string) (*Shapes, error) {
	s, originals := &Shapes{model: m.Clone(), twins: ir.Mapping{}}, map[*ir.Op]*ir.Op{}
	twins := slices.Collect(s.model.Body.Walk())
	for i, o := range slices.Collect(m.Body.Walk()) {
		originals[twins[i]] = o
		twinValues := definedBy(twins[i])
		for j, v := range definedBy(o) {
			s.twins[v] = twinValues[j]
		}
	}
	if err := control.Functionalize(s.model.Program, m.Registry); err != nil {
		return nil, err
	}
	feeds, err := s.model.feedDims(named)
	if err != nil {
		return nil, err
	}
	s.analysis, s.constraints = symbolic.Analyze(s.model.Program, m.Registry, feeds, (&rewrite.Context{Registry: m.Registry}).Pure)
	for _, o := range m.ends(op.Feed) {
		s.Inputs = append(s.Inputs, s.Dims(o.Result(0)))
	}
	for _, o := range m.ends(op.Fetch) {
		s.Outputs = append(s.Outputs, s.Dims(o.Result(0)))
	}
	public := func(list []symbolic.Constraint) (all []Constraint) {
		for _, c := range list {
			all = append(all, Constraint{Expr{c.Condition}, c.String(), cmp.Or(originals[c.Op], c.Op)})
		}
		return all
	}
	s.Constraints, s.Assumed = public(s.constraints), public(s.analysis.Assumed())
	for _, origin := range s.analysis.Origins() {
		s.RunTime = append(s.RunTime, RunTimeSize{origin.Symbol, cmp.Or(originals[origin.Op], origin.Op)})
	}
	for _, o := range s.analysis.Unruled() {
		s.Unruled = append(s.Unruled, o.Name)
	}
	slices.Sort(s.Unruled)
	s.Unruled = slices.Compact(s.Unruled)
	return s, nil
}

// definedBy returns an op's results and the arguments of its regions.
func definedBy(o *ir.Op) []*ir.Value {
	values := slices.Clip(o.Results())
	for _, region := range o.Regions() {
		values = append(values, region.Block().Args()...)
	}
	return values
}

// Dims returns the dimensions of a tensor of the model, or nil for any other value.
func (s *Shapes) Dims(v *ir.Value) []Expr { return exprsOf(s.analysis.Value(s.twins[v])) }

// ItemDims returns the dimensions of each tensor in a vector of the model.
func (s *Shapes) ItemDims(v *ir.Value) (items [][]Expr) {
	for _, item := range s.analysis.Value(s.twins[v]).Items {
		items = append(items, exprsOf(item))
	}
	return items
}

func exprsOf(v symbolic.Value) []Expr {
	if v.Type.Kind != ir.Tensor {
		return nil
	}
	exprs := make([]Expr, len(v.Dims))
	for i, d := range v.Dims {
		exprs[i] = Expr{d}
	}
	return exprs
}

func (m *Model) feedDims(named map[string][]string) (map[*ir.Value][]dim.Expr, error) {
	taken, inputs := map[string]bool{}, m.Inputs()
	for _, name := range slices.Sorted(maps.Keys(named)) {
		i := slices.IndexFunc(inputs, func(p Port) bool { return p.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%w: the model has no input %s; it has %v", ErrInput, name, inputs)
		}
		if len(named[name]) != len(inputs[i].Shape) {
			return nil, fmt.Errorf("%w: the input %v cannot have the shape [%s]", ErrInput, inputs[i], strings.Join(named[name], ", "))
		}
		for _, entry := range named[name] {
			taken[entry] = true
		}
	}
	feeds := map[*ir.Value][]dim.Expr{}
	for i, o := range m.ends(op.Feed) {
		dims := make([]dim.Expr, len(inputs[i].Shape))
		for axis, size := range inputs[i].Shape {
			entry := strconv.Itoa(size)
			if entries, ok := named[inputs[i].Name]; ok {
				entry = entries[axis]
			}
			switch n, err := strconv.Atoi(entry); {
			case err == nil && n == tensor.Unknown:
				dims[axis] = symbolic.InputSymbol(inputs[i].Name, axis, taken)
			case err == nil && n >= 0:
				dims[axis] = dim.Of(n)
			case dim.IsName(entry):
				dims[axis] = dim.Symbol(entry, dim.AtLeast(1))
			default:
				return nil, fmt.Errorf("%w: axis %d of %s is %q, want a size, -1 or a name such as N that is no keyword of Python", ErrInput, axis, inputs[i].Name, entry)
			}
		}
		feeds[o.Result(0)] = dims
	}
	return feeds, nil
}
