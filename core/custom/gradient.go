package custom

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

const (
	gradSuffix = "_grad"
	maxOrder   = 2
)

// differentiated returns the name whose gradient a name stands for, if it stands for one.
func differentiated(name string) (string, bool) {
	return strings.CutSuffix(strings.TrimSuffix(name, newMark), gradMark)
}

// forwardName returns the op that d differentiates. Paddle cuts at the first "_grad", which misreads clip_gradient;
// here a gradient op is one that both ends in _grad and gives a gradient.
func (d *declared) forwardName() (string, bool) {
	name, suffixed := strings.CutSuffix(d.Name, gradSuffix)
	return name, suffixed && slices.ContainsFunc(d.Outputs, func(output string) bool { return strings.Contains(output, gradMark) })
}

// link ties a gradient op to the op that it differentiates.
func (d *declared) link(byName map[string]*declared) error {
	order := 0
	for at := d; ; order++ {
		name, isGradient := at.forwardName()
		if !isGradient {
			break
		}
		if at = byName[name]; at == nil {
			return fmt.Errorf("it is a gradient op: declare %s with it", name)
		}
		if order == 0 {
			d.forward, at.backward = at, d
		}
	}
	switch {
	case order == 0:
		return nil
	case order > maxOrder:
		return fmt.Errorf("it is a gradient of order %d, and custom ops end at order %d", order, maxOrder)
	}
	return d.matchForward()
}

func (d *declared) matchForward() error {
	f := d.forward
	for _, input := range d.Inputs {
		if !slices.Contains(f.Inputs, input) && !slices.Contains(f.Outputs, input) && !d.isIncoming(input) {
			return fmt.Errorf("%s is not an input of %s, an output, or an output's %s", input, f.Name, gradMark)
		}
	}
	for _, output := range d.Outputs {
		if input, ok := differentiated(output); !ok || !slices.Contains(f.Inputs, input) {
			return fmt.Errorf("%s is not the %s of one of %s's inputs %v", output, gradMark, f.Name, f.Inputs)
		}
	}
	for _, attr := range d.Attrs {
		if !slices.Contains(f.Attrs, attr) {
			return fmt.Errorf("add its attribute %q to %s", attr, f.Name)
		}
	}
	return nil
}

// isIncoming reports whether an input of a gradient op is the gradient of a forward output.
func (d *declared) isIncoming(input string) bool {
	output, ok := differentiated(input)
	return ok && slices.Contains(d.forward.Outputs, output) && !slices.Contains(d.forward.Inputs, input)
}

// differentiate builds the gradient op.
func (d *declared) differentiate(g *op.Backward) {
	if d.backward == nil {
		g.B.Fail(d.noGradient())
		return
	}
	args := ir.Named{}
	for _, input := range d.backward.Inputs {
		args[input] = d.backward.argument(g, input)
	}
	for _, name := range d.backward.attrNames() {
		args[name] = g.Attr(name)
	}
	built := g.B.Op(d.backward.pirName(), args)
	if built == nil {
		return
	}
	for i, output := range d.backward.Outputs {
		input, _ := differentiated(output)
		if gradients := items(g.B, built.Result(i)); len(gradients) > 0 {
			g.Set(input, gradients...)
		}
	}
}

func (d *declared) noGradient() error {
	if d.forward != nil && d.forward.forward != nil {
		return fmt.Errorf("%s has no gradient of order %d: custom ops end at order %d", d.forward.forward.Name, maxOrder+1, maxOrder)
	}
	return fmt.Errorf("it has no gradient op: declare %s%s", d.Name, gradSuffix)
}

// argument returns what a gradient op takes for an input: a value, a list of them, or nil.
func (d *declared) argument(g *op.Backward, input string) any {
	var values []*ir.Value
	switch output, _ := differentiated(input); {
	case slices.Contains(d.forward.Inputs, input):
		values = items(g.B, g.Value(input))
	case !d.isIncoming(input):
		values = items(g.B, g.Result(input))
	case g.Result(output).Type.Kind != ir.Absent:
		values = g.Grads(output)
	}
	if d.InPlace[input] != "" { // other ops may read what this one overwrites
		for i, v := range values {
			values[i] = g.B.Value("assign", v)
		}
	}
	switch {
	case isVector(input):
		return values
	case len(values) == 0:
		return nil
	}
	return values[0]
}

// items returns the tensors that a value holds.
func items(b *ir.Builder, v *ir.Value) []*ir.Value {
	switch {
	case v == nil || v.Type.Kind == ir.Absent:
		return nil
	case v.Type.Kind == ir.Vector:
		return b.Split(v)
	}
	return []*ir.Value{v}
}
