package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// inputShape is NAME=SIZE,SIZE,... or NAME=SIZExSIZEx..., where a size is a number, -1 or a name.
type inputShape struct {
	name string
	dims []string
}

// timesSign matches sizes with x between them, such as 1x3x640 and Nx3xHxW. Any other x is part of a name.
var timesSign = regexp.MustCompile(`^(-?\d+|[A-Z]+|\?)(\s*x\s*(-?\d+|[A-Z]+|\?))+$`)

func (s *inputShape) UnmarshalText(text []byte) error {
	name, shape, named := strings.Cut(string(text), "=")
	if !named {
		return fmt.Errorf("the value is %q, want an input's name and its sizes, as in x=1,3,640,640", text)
	}
	*s = inputShape{name: strings.TrimSpace(name), dims: []string{}}
	for field := range strings.SplitSeq(strings.Trim(shape, "[]() "), ",") {
		if field = strings.TrimSpace(field); timesSign.MatchString(field) {
			field = strings.ReplaceAll(field, "x", " ")
		}
		for size := range strings.FieldsSeq(field) {
			if size == "?" || size == "None" {
				size = "-1"
			}
			s.dims = append(s.dims, size)
		}
	}
	return nil
}

// sizes returns the shape, in which a name is unknown.
func (s inputShape) sizes() tensor.Shape {
	sizes := make(tensor.Shape, len(s.dims))
	for i, text := range s.dims {
		var err error
		if sizes[i], err = strconv.Atoi(text); err != nil {
			sizes[i] = tensor.Unknown
		}
	}
	return sizes
}

func namedDims(shapes []inputShape) map[string][]string {
	named := map[string][]string{}
	for _, shape := range shapes {
		named[shape.name] = shape.dims
	}
	return named
}

func fixShapes(model *core.Model, shapes []inputShape) error {
	if len(shapes) == 0 {
		return nil
	}
	if _, err := model.Shapes(namedDims(shapes)); err != nil { // which checks the names
		return err
	}
	for _, shape := range shapes {
		if err := model.FixInput(shape.name, shape.sizes()...); err != nil {
			return err
		}
	}
	return nil
}

// formulasReport is what symbolic dimensions tell of a model.
type formulasReport struct {
	Constraints []string `json:"constraints"`
	// ConstraintWords says each of the constraints in words.
	ConstraintWords []string `json:"constraint_words"`
	// RunTimeSizes names the op behind each symbol of an output that is not an input's.
	RunTimeSizes map[string]string `json:"run_time_sizes"`
	// Assumes says in words when the values have the ranks that are given.
	Assumes      []string `json:"assumes,omitempty"`
	NoRule       []string `json:"no_shape_rule"`
	FLOPsFormula *string  `json:"flops_formula"`

	flopsTrend string
	// runTime lists the keys of RunTimeSizes in the program's order.
	runTime  []string
	symbolic bool
}

func describeFormulas(model *core.Model, shapes *core.Shapes) formulasReport {
	r := formulasReport{Constraints: []string{}, ConstraintWords: []string{}, RunTimeSizes: map[string]string{}, NoRule: append([]string{}, shapes.Unruled...)}
	for _, c := range shapes.Constraints {
		condition := c.Condition.String()
		if _, never := c.Condition.Int(); never {
			condition = "0 == 1"
		}
		r.Constraints, r.ConstraintWords = append(r.Constraints, condition), append(r.ConstraintWords, c.Words)
	}
	for _, c := range shapes.Assumed {
		r.Assumes = append(r.Assumes, c.Words)
	}
	shown, labels := map[string]bool{}, model.Labels()
	for _, d := range slices.Concat(shapes.Outputs...) {
		for _, name := range d.Symbols() {
			shown[name] = true
		}
	}
	for _, size := range shapes.RunTime {
		if shown[size.Symbol] {
			r.RunTimeSizes[size.Symbol] = strings.TrimSpace(size.Op.Name + " " + labels[size.Op.Result(0)])
			r.runTime = append(r.runTime, size.Symbol)
		}
	}
	if formula, trend, ok := shapes.FLOPs(); ok {
		r.FLOPsFormula, r.flopsTrend = new(formula.String()), trend.String()
	}
	r.symbolic = slices.ContainsFunc(slices.Concat(shapes.Inputs...), func(d core.Expr) bool { return len(d.Symbols()) > 0 })
	return r
}

func texts(dims []core.Expr) []string {
	all := make([]string, len(dims))
	for i, d := range dims {
		all[i] = d.String()
	}
	return all
}

func (r *formulasReport) printSizes(line func(label string, value any)) {
	for _, name := range r.runTime {
		line("where", name+" is known only once "+r.RunTimeSizes[name]+" has run")
	}
	for _, words := range r.ConstraintWords {
		line("needs", words)
	}
	for _, words := range r.Assumes {
		line("assumes", words+", or the ranks differ")
	}
	if len(r.NoRule) > 0 {
		line("no rule", strings.Join(r.NoRule, ", ")+": the model may need more of its sizes than is shown")
	} else if r.symbolic && len(r.Constraints) == 0 {
		line("needs", "nothing more of its sizes")
	}
}

// printFLOPs takes the count for a batch of one, or nil.
func (r *formulasReport) printFLOPs(line func(label string, value any), ofOne *int64) {
	label := "FLOPs"
	if ofOne != nil {
		text := fmt.Sprintf("%d (%.3g G)", *ofOne, float64(*ofOne)/1e9)
		if r.symbolic {
			text += " for a batch of one"
		}
		line(label, text)
		label = ""
	}
	switch {
	case !r.symbolic:
	case r.FLOPsFormula == nil && ofOne == nil:
		line(label, "depend on the input's size: give it with --shape")
	case r.FLOPsFormula == nil:
	case ofOne == nil && r.flopsTrend != *r.FLOPsFormula:
		line(label, "about "+r.flopsTrend)
		line("", "= "+*r.FLOPsFormula)
	default:
		line(label, *r.FLOPsFormula)
	}
}
