package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files/npzfile"
)

type runCommand struct {
	modelArg
	Images        []string `arg:"" optional:"" name:"image" reads:"images" help:"Images, or folders of them."`
	Inputs        string   `placeholder:"IN.npz" reads:"file" help:"An array for each feed, by name."`
	Output        string   `placeholder:"OUT.npz" writes:"file" help:"Save the results, under the keys 0, 1, ... in fetch order."`
	Fetch         []string `placeholder:"NAME" sep:"none" help:"Give this value in place of the outputs: a variable's name, or %N as pir print shows it. Repeatable."`
	CheckNumerics bool     `help:"Stop at the first op that gives a NaN or an infinity."`
	jsonFlag
	imageFlags `group:"Images:"`
	sessionFlags
	rankFlags `group:"Ranks:"`
}

// outputReport describes a result. Values are text, since JSON has no NaN or complex numbers.
type outputReport struct {
	Name  string   `json:"name"`
	DType string   `json:"dtype"`
	Shape []int    `json:"shape"`
	First []string `json:"first"`
}

func (r *runCommand) validate() error {
	return cmp.Or(r.validateImages(), r.sessionFlags.validate(), r.rankFlags.validate(r.Sandbox))
}

func (r *runCommand) Run(c *console) error {
	return r.withTeam(func(t *team) error {
		if t == nil {
			return r.runWith(c, r.options())
		}
		ranked := make([]any, t.size)
		for id := range ranked {
			ranked[id] = r.onRank(id)
		}
		if err := protectInputs(ranked...); err != nil {
			return err
		}
		return r.runRanks(c, t)
	})
}

func (r *runCommand) runWith(c *console, options core.Options) error {
	options.Fetch, options.CheckNumerics = r.Fetch, r.CheckNumerics
	session, err := r.open(c, r.Model, options)
	if err != nil {
		return err
	}
	if len(r.Images) > 0 {
		return r.runImages(c, session)
	}
	inputs, err := readInputs(r.Inputs, session.Inputs())
	if err != nil {
		return err
	}
	outputs, err := session.Run(c.ctx, inputs)
	if err != nil {
		return err
	}
	if r.Output != "" {
		if err := npzfile.Write(r.Output, outputs); err != nil {
			return err
		}
	}
	return r.report(c, session.Outputs(), outputs)
}

func (r *runCommand) report(c *console, ports []core.Port, outputs []*tensor.Tensor) error {
	reports := make([]outputReport, len(outputs))
	for i, port := range ports {
		t := outputs[i]
		reports[i] = outputReport{port.Name, t.DType().String(), append([]int{}, t.Shape()...), firstValues(t)}
		if !r.JSON {
			c.printf("%s: %v = %s\n", port.Name, t, abridged(reports[i].First, t.Len()))
		}
	}
	if r.JSON {
		return c.printJSON(reports)
	}
	return nil
}

// shownValues is how many elements of a result are printed.
const shownValues = 16

func firstValues(t *tensor.Tensor) []string {
	n := min(t.Len(), shownValues)
	head := tensor.Must(tensor.FromBytes(t.DType(), t.Bytes()[:n*t.DType().Size()], n))
	switch dtype := t.DType(); {
	case dtype == tensor.Bool:
		return formatted(tensor.Values[bool](head))
	case tensor.Ints.Has(dtype):
		return formatted(tensor.Values[int64](head))
	case tensor.Complexes.Has(dtype):
		return formatted(tensor.Values[complex128](head))
	case dtype == tensor.Float64:
		return formatted(tensor.Values[float64](head))
	}
	return formatted(tensor.Values[float32](head))
}

func formatted[T any](values []T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprint(v)
	}
	return texts
}

func abridged(first []string, total int) string {
	if total > len(first) {
		return "[" + strings.Join(first, " ") + " ...]"
	}
	return "[" + strings.Join(first, " ") + "]"
}
