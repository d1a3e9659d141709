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

// shapeFlag belongs to the commands that can fix the sizes of inputs.
type shapeFlag struct {
	Shape []inputShape `placeholder:"NAME=1,3,640,640" sep:"none" help:"Fix an input's shape. Repeatable."`
}

func (f *shapeFlag) fix(model *core.Model) error {
	for _, shape := range f.Shape {
		if err := model.FixInput(shape.name, shape.sizes...); err != nil {
			return err
		}
	}
	return nil
}

type infoCommand struct {
	modelArg
	shapeFlag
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
	FLOPs       *int64              `json:"flops"`
	Unsupported []unsupportedReport `json:"unsupported"`
}

type portReport struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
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
	if err := i.fix(model); err != nil {
		return err
	}
	report := describe(model)
	report.WeightsPointer = pointer
	if i.JSON {
		return c.printJSON(report)
	}
	report.print(c, model)
	return nil
}

func describe(model *core.Model) infoReport {
	report := infoReport{
		Format: model.Format, Graph: model.GraphFile, Weights: model.WeightsFile, FLOPs: flopsOfOne(model),
		Inputs: portReports(model.Inputs()), Outputs: portReports(model.Outputs()),
		Ops: map[string]int{}, Unsupported: []unsupportedReport{},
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

func portReports(ports []core.Port) []portReport {
	reports := make([]portReport, len(ports))
	for i, p := range ports {
		reports[i] = portReport{p.Name, p.DType.String(), append([]int{}, p.Shape...)}
	}
	return reports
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

func (r *infoReport) print(c *console, model *core.Model) {
	line := func(label string, value any) { c.printf("%-11s %v\n", label, value) }
	line("format", r.Format)
	line("graph", r.Graph)
	if r.WeightsPointer != "" {
		line("weights", fmt.Sprintf("none: %s: %v", r.WeightsPointer, files.ErrLFSPointer))
	} else {
		line("weights", cmp.Or(r.Weights, "none"))
	}
	for _, p := range model.Inputs() {
		line("input", p)
	}
	for _, p := range model.Outputs() {
		line("output", p)
	}
	line("parameters", fmt.Sprintf("%d in %d tensors, %.2f MB", r.Parameters.Elements, r.Parameters.Tensors, float64(r.Parameters.Bytes)/1e6))
	if r.FLOPs == nil {
		line("FLOPs", "depend on the input's size: give it with --shape")
	} else {
		line("FLOPs", fmt.Sprintf("%d (%.3g G)", *r.FLOPs, float64(*r.FLOPs)/1e9))
	}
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
