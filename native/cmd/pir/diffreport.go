package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/native/internal/modeldiff"
)

// magnitude is a size or an error. In JSON, which has no infinity, it is at most the largest float.
type magnitude float64

func (m magnitude) String() string { return strconv.FormatFloat(float64(m), 'g', 3, 64) }

func (m magnitude) MarshalJSON() ([]byte, error) {
	return json.Marshal(min(float64(m), math.MaxFloat64))
}

type diffReport struct {
	Weights []modeldiff.Weight `json:"weights"`
	Ops     []modeldiff.Op     `json:"ops"`
	Values  []valueReport      `json:"values"`
	Outputs []valueReport      `json:"outputs"`
	// First is the first of the values that leaves the tolerance.
	First *valueReport `json:"first"`

	weights, ops int
}

type valueReport struct {
	A       string    `json:"a"`
	B       string    `json:"b"`
	Op      string    `json:"op,omitempty"`
	Error   magnitude `json:"largest_error"`
	Scale   magnitude `json:"largest_value"`
	Problem string    `json:"problem,omitempty"`
}

func newDiffReport(match *modeldiff.Match) *diffReport {
	r := &diffReport{
		Weights: append([]modeldiff.Weight{}, match.Weights...), Ops: append([]modeldiff.Op{}, match.Ops...),
		Values: []valueReport{}, Outputs: []valueReport{},
	}
	r.weights, r.ops = match.Size()
	return r
}

func (r *diffReport) measure(c *console, match *modeldiff.Match, values []modeldiff.Value, a, b modeldiff.Run, tolerance conformance.Tolerance) error {
	outputs, err := match.Outputs(c.ctx, a, b, tolerance)
	if err != nil {
		return err
	}
	if err := modeldiff.Measure(c.ctx, values, a, b, tolerance); err != nil {
		return err
	}
	r.Values, r.Outputs = valueReports(values), valueReports(outputs)
	if i := slices.IndexFunc(r.Values, valueReport.leavesTolerance); i >= 0 {
		r.First = &r.Values[i]
	}
	return nil
}

func valueReports(values []modeldiff.Value) []valueReport {
	reports := make([]valueReport, len(values))
	for i, v := range values {
		reports[i] = valueReport{v.A, v.B, v.Op, magnitude(v.Error), magnitude(v.Scale), v.Problem}
	}
	return reports
}

func (v valueReport) leavesTolerance() bool { return v.Problem != "" }

// verdict goes by the outputs alone: a model may well be rewritten to reach them by another way.
func (r *diffReport) verdict() error {
	if i := slices.IndexFunc(r.Outputs, valueReport.leavesTolerance); i >= 0 {
		return fmt.Errorf("output %d (%s) leaves the tolerance: %s", i, cmp.Or(r.Outputs[i].A, r.Outputs[i].B), r.Outputs[i].Problem)
	}
	return nil
}

var changeMarks = map[string]string{modeldiff.Removed: "-", modeldiff.Added: "+", modeldiff.Changed: "~"}

// inBoth writes a thing's name in each model, or once if they are the same or it has only one.
func inBoth(a, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	return a + "/" + b
}

func (r *diffReport) print(c *console) {
	printChange := func(change, what, detail string) {
		if detail != "" {
			what += ": " + detail
		}
		c.printf("%s %s\n", changeMarks[change], what)
	}
	c.printf("weights: %s\n", differences(len(r.Weights), r.weights))
	for _, w := range r.Weights {
		printChange(w.Change, inBoth(w.A, w.B), w.Detail)
	}
	c.printf("ops: %s\n", differences(len(r.Ops), r.ops))
	for _, o := range r.Ops {
		printChange(o.Change, inBoth(o.A, o.B)+" "+o.Name, o.Detail)
	}
	if len(r.Outputs) > 0 {
		r.printValues(c)
	}
}

func differences(count, total int) string {
	if count == 0 {
		return fmt.Sprintf("all %d are the same", total)
	}
	return fmt.Sprintf("%d removed (-), added (+) or changed (~), of %d", count, total)
}

func (r *diffReport) printValues(c *console) {
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	rows := &console{out: table}
	rows.printf("\nvalue\top\tlargest error\tlargest value\n")
	for _, v := range slices.Concat(r.Values, r.Outputs) {
		rows.printf("%s\t%s\t%v\t%v%s\n", inBoth(v.A, v.B), cmp.Or(v.Op, "output"), v.Error, v.Scale, map[bool]string{true: "  !"}[v.leavesTolerance()])
	}
	_ = table.Flush() // strictWriter keeps a failure
	if r.First != nil {
		c.printf("\nThe first value to leave the tolerance (!) is %s, of %s: %s.\n", inBoth(r.First.A, r.First.B), r.First.Op, r.First.Problem)
	}
	if r.verdict() == nil {
		c.printf("\nThe outputs agree within the tolerance.\n")
	}
}
