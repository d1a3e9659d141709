package custom

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// planInference finds the input that each output is like, where no Infer function speaks for it.
func (d *declared) planInference() error {
	for _, output := range d.inferred() {
		if d.Infer == nil {
			d.like[output] = d.defaultSource(output)
		}
		switch source := d.like[output]; {
		case isVector(output) && (source == "" || d.forward == nil):
			return fmt.Errorf("the length of %s is unknown: add it to InPlace", output)
		case d.Infer == nil && source == "":
			return fmt.Errorf("the type of %s is unknown: %s", output, d.remedy(output))
		}
	}
	return nil
}

// inferred returns the outputs that are not in place.
func (d *declared) inferred() []string {
	return slices.DeleteFunc(slices.Clone(d.Outputs), func(output string) bool { return d.overwrites[output] != "" })
}

func (d *declared) defaultSource(output string) string {
	candidates := d.Inputs
	if d.forward != nil {
		if input, _ := differentiated(output); slices.Contains(d.Inputs, input) {
			return input
		}
		candidates = slices.DeleteFunc(slices.Clone(d.Inputs), func(input string) bool { return !d.isIncoming(input) })
	} else if len(d.Outputs) > 1 {
		return ""
	}
	if len(candidates) != 1 || isVector(candidates[0]) != isVector(output) {
		return ""
	}
	return candidates[0]
}

func (d *declared) remedy(output string) string {
	if input, _ := differentiated(output); d.forward != nil {
		return "add an Infer function, or the input " + input
	}
	return "add an Infer function, or add it to InPlace"
}

func (d *declared) inferMeta(m *op.Meta) error {
	meta := d.meta(m.Args)
	for output, input := range d.like {
		m.SetLike(output, input)
	}
	if d.Infer == nil {
		return nil
	}
	var types []Type
	if err := guard("Infer function", func() (err error) { types, err = d.Infer(meta); return err }); err != nil {
		return err
	}
	outputs := d.inferred()
	if len(types) != len(outputs) {
		return fmt.Errorf("its Infer function gives %d types, want one for each of %v", len(types), outputs)
	}
	for i, t := range types {
		switch {
		case t.DType != tensor.Undefined && tensor.AllDTypes.Has(t.DType):
			m.Set(outputs[i], t.DType, slices.Clone(t.Shape))
		case !isOptional(outputs[i]):
			return errors.New("its Infer function gives no dtype for " + outputs[i])
		}
	}
	return nil
}

func (d *declared) meta(in *op.Args) *Meta {
	meta := &Meta{Attrs: d.attrs(in), Inputs: map[string][]Type{}}
	for _, input := range d.Inputs {
		meta.Inputs[input] = typesIn(in.Type(input))
	}
	return meta
}

// typesIn returns the types of the tensors in a value. Unlike Paddle, it tells a 0-D tensor from an absent one.
func typesIn(t ir.Type) []Type {
	if t.Kind == ir.Tensor {
		return []Type{{t.DType, slices.Clone(t.Shape)}}
	}
	var types []Type
	for _, item := range t.Items {
		types = append(types, typesIn(item)...)
	}
	return types
}
