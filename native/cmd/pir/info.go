package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/files"
)

type infoCommand struct {
	modelArg
	Shape []inputShape `placeholder:"NAME=N,3,640,W" sep:"none" help:"Give an input other sizes, or names for them. Repeatable."`
	pluginFlag
	jsonFlag
}

type infoReport struct {
	Format  string `json:"format"`
	Graph   string `json:"graph"`
	Weights string `json:"weights"`
	// WeightsPointer is the Git LFS pointer that lies in the place of the weights.
	WeightsPointer string         `json:"weights_pointer,omitempty"`
	Inputs         []portReport   `json:"inputs"`
	Outputs        []portReport   `json:"outputs"`
	Parameters     parameterCount `json:"parameters"`
	Ops            map[string]int `json:"ops"`
	// FLOPs is for a batch of one if the batch is unknown, and null if another dimension is.
	FLOPs *int64 `json:"flops"`
	formulasReport
	Unsupported []unsupportedReport `json:"unsupported"`
}

type portReport struct {
	Name  string   `json:"name"`
	DType string   `json:"dtype"`
	Shape []int    `json:"shape"`
	Dims  []string `json:"dims"`
}

type parameterCount struct {
	Tensors  int `json:"tensors"`
	Elements int `json:"elements"`
	Bytes    int `json:"bytes"`
}

type unsupportedReport struct {
	Op     string `json:"op"`
	Reason string `json:"reason"`
}

func (i *infoCommand) Run(c *console) error {
	model, pointer, err := loadDespitePointers(i.Model, i.customOps)
	if err != nil {
		return err
	}
	if err := fixShapes(model, i.Shape); err != nil {
		return err
	}
	shapes, err := model.Shapes(namedDims(i.Shape))
	if err != nil {
		return err
	}
	report := describe(model, shapes)
	report.WeightsPointer = pointer
	if i.JSON {
		return c.printJSON(report)
	}
	report.print(c)
	return nil
}

func describe(model *core.Model, shapes *core.Shapes) infoReport {
	report := infoReport{
		Format: model.Format, Graph: model.GraphFile, Weights: model.WeightsFile, FLOPs: flopsOfOne(model),
		Inputs: portReports(model.Inputs(), shapes.Inputs), Outputs: portReports(model.Outputs(), shapes.Outputs),
		formulasReport: describeFormulas(model, shapes),
		Ops:            map[string]int{}, Unsupported: []unsupportedReport{},
	}
	for o := range model.Body.Walk() {
		report.Ops[o.Name]++
		if _, ok := o.ParameterName(); ok {
			t := o.Result(0).Type
			report.Parameters.Tensors++
			report.Parameters.Elements += max(t.Shape.Len(), 0)
			report.Parameters.Bytes += max(t.Shape.Len(), 0) * t.DType.Size()
		}
	}
	for _, u := range model.Unsupported() {
		report.Unsupported = append(report.Unsupported, unsupportedReport(u))
	}
	return report
}

func portReports(ports []core.Port, dims [][]core.Expr) []portReport {
	reports := make([]portReport, len(ports))
	for i, p := range ports {
		reports[i] = portReport{p.Name, p.DType.String(), append([]int{}, p.Shape...), texts(dims[i])}
	}
	return reports
}

func (p portReport) String() string {
	return p.Name + ": " + p.DType + "[" + strings.Join(p.Dims, ", ") + "]"
}

func flopsOfOne(model *core.Model) *int64 {
	model = model.Clone()
	for _, input := range model.Inputs() {
		if len(input.Shape) > 0 && input.Shape[0] < 0 {
			input.Shape[0] = 1
			if model.FixInput(input.Name, input.Shape...) != nil {
				return nil
			}
		}
	}
	if flops, known := model.FLOPs(); known {
		return &flops
	}
	return nil
}

func (r *infoReport) print(c *console) {
	line := func(label string, value any) { c.printf("%-11s %v\n", label, value) }
	line("format", r.Format)
	line("graph", r.Graph)
	if r.WeightsPointer != "" {
		line("weights", fmt.Sprintf("none: %s: %v", r.WeightsPointer, files.ErrLFSPointer))
	} else {
		line("weights", cmp.Or(r.Weights, "none"))
	}
	for _, p := range r.Inputs {
		line("input", p)
	}
	for _, p := range r.Outputs {
		line("output", p)
	}
	r.printSizes(line)
	line("parameters", fmt.Sprintf("%d in %d tensors, %.2f MB", r.Parameters.Elements, r.Parameters.Tensors, float64(r.Parameters.Bytes)/1e6))
	r.printFLOPs(line, r.FLOPs)
	c.printf("ops\n")
	byCount := func(a, b string) int { return cmp.Or(r.Ops[b]-r.Ops[a], strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(r.Ops), byCount) {
		c.printf("%10d  %s\n", r.Ops[name], name)
	}
	for _, u := range r.Unsupported {
		line("cannot run", u.Op+": "+u.Reason)
	}
	if len(r.Unsupported) == 0 {
		c.printf("every op can run\n")
	}
}
