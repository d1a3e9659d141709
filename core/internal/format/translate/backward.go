package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// gradientMark follows the name of a slot or a variable in that of its gradient.
const gradientMark = "@GRAD"

// gradientOp translates a *_grad op, which has the attributes of its forward op and the slots that it needs of that.
// It translates the forward op from those and differentiates it, so that every legacy form has its gradient.
func (t *importer) gradientOp(n *node, schema *op.Schema, form *declare.Legacy) error {
	forward := t.forwardNode(n, form)
	var targets []*variable
	var sources []*ir.Value
	for _, slot := range sortedKeys(n.Outputs) {
		operands, written := forward.inputs[strings.TrimSuffix(slot, gradientMark)], n.outputs[slot]
		for i, name := range n.Outputs[slot] {
			if name == emptyName || name == "" {
				continue
			}
			if i >= len(operands) {
				return fmt.Errorf("it gives %s, the gradient of a variable that the program lacks", name)
			}
			// Each operand gets a value of its own, since the op may read one variable twice.
			operands[i] = &variable{declared: operands[i].declared, value: t.b.Value("assign", t.read(operands[i]))}
			targets, sources, written = append(targets, written[0]), append(sources, operands[i].value), written[1:]
		}
	}
	m, before := &opImport{importer: t, node: forward, schema: schema, form: form}, t.block.Last()
	if m.build(); t.b.Err() != nil || len(sources) == 0 {
		return t.b.Err()
	}
	var ops []*ir.Op
	for o := before.Next(); o != nil; o = o.Next() {
		ops = append(ops, o)
	}
	gradients, err := autodiff.Gradients(t.b, t.registry, ops, sources, t.seeds(n, m.Outputs))
	if err != nil {
		return err
	}
	for slot, values := range m.Outputs { // the saved results serve in place of the new ones, a dropout's mask above all
		if saved := n.inputs[slot]; len(saved) == 1 && len(values) == 1 && saved[0].value != nil && saved[0].value.Type.Admits(values[0].Type) {
			values[0].ReplaceWith(saved[0].value)
		}
	}
	for i, target := range targets {
		t.write(target, gradients[i])
	}
	return nil
}

// seeds pairs the results of the forward op with the gradients that come in.
func (t *importer) seeds(n *node, results map[string][]*ir.Value) []autodiff.Seed {
	var seeds []autodiff.Seed
	for _, slot := range sortedKeys(results) {
		for i, v := range n.inputs[slot+gradientMark] {
			if i < len(results[slot]) {
				// Older programs have [1] for a single number.
				gradient := t.b.Value("reshape", t.read(v), t.b.Value("shape64", results[slot][i]))
				seeds = append(seeds, autodiff.Seed{Value: results[slot][i], Gradients: []*ir.Value{gradient}})
			}
		}
	}
	return seeds
}

// forwardNode returns the forward op of a *_grad op. Which of the slots that are passed on were outputs only
// its declaration knows, so each counts as both. XShape never has a value, and is often not even written.
func (t *importer) forwardNode(n *node, form *declare.Legacy) *node {
	desc := *n.Op
	desc.Type = form.Type
	forward := &node{Op: &desc, inputs: map[string][]*variable{}, outputs: map[string][]*variable{}}
	var incoming *variable
	for _, slot := range sortedKeys(n.inputs) {
		variables := n.inputs[slot]
		result, isGradient := strings.CutSuffix(slot, gradientMark)
		if forward.outputs[result] = variables; isGradient && len(variables) > 0 {
			incoming = variables[0]
		} else if slot != "XShape" && !slices.ContainsFunc(variables, func(v *variable) bool { return v.droppedBy != "" }) {
			forward.inputs[slot] = slices.Clone(variables)
		}
	}
	// An operand that is not passed on is found by name. If its op was pruned, it has the incoming gradient's type.
	for slot := range n.Outputs {
		operand := strings.TrimSuffix(slot, gradientMark)
		for _, gradient := range n.Outputs[slot][min(len(forward.inputs[operand]), len(n.Outputs[slot])):] {
			name, _, _ := strings.Cut(gradient, gradientMark)
			if v := cmp.Or(t.written[name], incoming); v != nil {
				forward.inputs[operand] = append(forward.inputs[operand], v)
			}
		}
	}
	for slot, saved := range map[string]string{"Mean": "SavedMean", "Variance": "SavedVariance"} { // of a batch norm in training
		if len(forward.inputs[slot]) == 0 {
			forward.inputs[slot] = forward.inputs[saved]
		}
	}
	return forward
}
