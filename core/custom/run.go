package custom

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// attrReaders holds, for each type of attribute, what reads it as [Attrs] holds it.
var attrReaders = map[string]func(*op.Args, string) any{
	"bool": reader((*op.Args).Bool), "bool[]": reader(readBools),
	"int": reader((*op.Args).Int), "int[]": reader((*op.Args).Ints),
	"int64": reader((*op.Args).Int), "int64[]": reader((*op.Args).Ints),
	"float": reader((*op.Args).Float), "float[]": reader((*op.Args).Floats),
	"double": reader((*op.Args).Float), "double[]": reader((*op.Args).Floats),
	"str": reader((*op.Args).Str), "str[]": reader((*op.Args).Strs),
}

func reader[T any](read func(*op.Args, string) T) func(*op.Args, string) any {
	return func(in *op.Args, name string) any { return read(in, name) }
}

func readBools(in *op.Args, name string) []bool {
	var bools []bool
	for _, n := range in.Ints(name) {
		bools = append(bools, n != 0)
	}
	return bools
}

func (d *declared) attrs(in *op.Args) Attrs {
	attrs := Attrs{}
	for _, attr := range d.Attrs {
		kind, name, _ := strings.Cut(attr, " ")
		attrs[name] = attrReaders[kind](in, name)
	}
	return attrs
}

func (d *declared) run(c *op.Call) error {
	call := &Call{Attrs: d.attrs(c.Args), Context: c.Context(), Inputs: map[string][]*tensor.Tensor{}, Outputs: map[string][]*tensor.Tensor{}}
	for _, input := range d.Inputs {
		call.Inputs[input] = slices.Clone(c.Tensors(input))
		if t := c.Tensor(input); t != nil {
			call.Inputs[input] = []*tensor.Tensor{t}
		}
	}
	for _, output := range d.Outputs {
		call.Outputs[output] = slices.Clone(planned(c, output))
		for i, original := range call.Inputs[d.overwrites[output]] {
			copy(call.Outputs[output][i].Bytes(), original.Bytes())
		}
	}
	if err := guard("kernel", func() error { return d.Kernel(call) }); err != nil {
		return err
	}
	for _, output := range d.Outputs {
		if err := collect(c, output, call.Outputs[output]); err != nil {
			return err
		}
	}
	return nil
}

// planned returns the memory of an output. There is none if it is absent, or if its shape depends on the data.
func planned(c *op.Call, output string) []*tensor.Tensor {
	switch t := c.ResultType(output); {
	case isVector(output):
		return c.Results(output)
	case t.DType != tensor.Undefined && t.Shape.Known():
		return []*tensor.Tensor{c.Result(output)}
	}
	return nil
}

// collect holds what a kernel left in an output to the inferred types, and makes it the result.
func collect(c *op.Call, output string, got []*tensor.Tensor) error {
	want, memory := typesIn(c.ResultType(output)), planned(c, output)
	if len(got) != len(want) || slices.Contains(got, nil) {
		return fmt.Errorf("its kernel gives %s the tensors %v, want %d", output, got, len(want))
	}
	for i, t := range got {
		switch {
		case t.DType() != want[i].DType || !want[i].Shape.Admits(t.Shape()):
			return fmt.Errorf("its kernel gives %s as %v, want %v%v", output, t, want[i].DType, want[i].Shape)
		case memory == nil:
			c.Set(output, t.Clone()) // the kernel may have kept it, or passed on an input
		case memory[i] != t:
			copy(memory[i].Bytes(), t.Bytes())
		}
	}
	return nil
}

// guard calls the user's code.
func guard(what string, call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its %s panicked: %v", what, cause)
		}
	}()
	return call()
}
