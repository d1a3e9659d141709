// Package translate turns legacy programs into PIR, and back. It knows the ops that give a legacy program its
// structure; how any other op translates is part of that op's declaration.
package translate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// importer holds the state of one call of ToPIR.
type importer struct {
	registry *op.Registry
	version  int64
	program  *ir.Program
	// b appends to block, which is the one being filled.
	b     *ir.Builder
	block *ir.Block
	// written holds the variables that have a value, by name.
	written map[string]*variable
}

// ToPIR translates a legacy program. Every weight gets a builtin.parameter; their contents are left to the caller.
// An op that the registry lacks is kept as it was saved, in the dialect legacy.
func ToPIR(desc *programdesc.Program, registry *op.Registry) (*ir.Program, error) {
	main, weights, err := resolve(desc)
	if err != nil {
		return nil, err
	}
	program := ir.NewProgram()
	t := &importer{registry: registry, version: desc.Version, program: program, block: program.Body, written: map[string]*variable{}}
	t.b = ir.NewBuilder(registry, t.block)
	for _, v := range weights {
		parameter := ir.NewOp(ir.ParameterOp, nil, ir.Attrs{"parameter_name": ir.String(v.name)}, v.declared)
		t.block.Append(parameter)
		t.write(v, parameter.Result(0))
	}
	parameters := slices.Collect(t.block.Ops())
	if err := t.translateBlock(main); err != nil {
		return nil, err
	}
	// In a training program, what a persistable variable holds in the end is there for the next step.
	trains := autodiff.Trains(program, registry)
	for i, v := range weights {
		if first := parameters[i].Result(0); trains && v.value != nil && v.value != first && v.value.Type.Kind == ir.Tensor {
			t.b.Op("assign_out_", v.value, first)
		}
	}
	return program, t.b.Err()
}

func (t *importer) translateBlock(source *block) error {
	for i, n := range source.nodes {
		err := abort.Guard(func() error { return t.translateOp(n) })
		if err == nil {
			err = t.b.Err()
		}
		if err != nil {
			return fmt.Errorf("%s (op %d of block %d): %w", n.Type, i, source.index, err)
		}
	}
	return nil
}

func (t *importer) translateOp(n *node) error {
	switch {
	case n.Type == "feed":
		return t.feed(n)
	case n.Type == "fetch":
		return t.fetch(n)
	case n.Type == "while":
		return t.loop(n)
	case n.isBranch():
		return t.branch(n)
	case n.Type == "pylayer" && len(n.bodies) > 0: // a layer with a gradient of its own, which a second body may hold
		return t.translateBlock(n.bodies[0])
	}
	if schema, form := declare.LookupLegacy(t.registry, n.Type); schema != nil && len(n.bodies) == 0 {
		return t.declaredOp(n, schema, form)
	}
	if forward, isGradient := strings.CutSuffix(n.Type, "_grad"); isGradient && len(n.bodies) == 0 {
		if schema, form := declare.LookupLegacy(t.registry, forward); schema != nil && (schema.Gradient != nil || schema.Decompose != nil) {
			return t.gradientOp(n, schema, form)
		}
	}
	return t.unknownOp(n)
}

func (t *importer) feed(n *node) error {
	v, err := only(n.outputs, "Out")
	if err != nil {
		return err
	}
	feed := ir.NewOp("pd_op.feed", nil, ir.Attrs{"name": ir.String(v.name), "col": n.column()}, v.declared)
	t.b.Insert(feed)
	t.write(v, feed.Result(0))
	return nil
}

func (t *importer) fetch(n *node) error {
	v, err := only(n.inputs, "X")
	if err == nil {
		t.b.Op("fetch", t.read(v), v.name, n.column())
	}
	return err
}

// read returns a variable's current value.
func (t *importer) read(v *variable) *ir.Value {
	switch {
	case v.value != nil:
		return v.value
	case v.droppedBy != "":
		t.b.Fail(fmt.Errorf("it reads %s, which %s does not compute here", v.name, v.droppedBy))
	case v.declared.Kind == ir.TensorArray:
		return t.placeholder(v.declared)
	case v.declared.Kind == ir.Tensor:
		return t.implicitFeed(v)
	default:
		t.b.Fail(errors.New("it reads " + v.name + ", which is no tensor, or is not declared"))
	}
	return &ir.Value{}
}

// implicitFeed makes an input of a variable that nothing has written: Paddle lets the caller set any by name.
func (t *importer) implicitFeed(v *variable) *ir.Value {
	if v.fed == nil {
		front := t.b.At(t.program.Body)
		if first := t.program.Body.First(); first != nil {
			front = t.b.Before(first)
		}
		v.fed = front.Value("data", v.name, v.declared.Shape, v.declared.DType)
		v.fed.Name = v.name
	}
	return v.fed
}

// placeholder stands for a variable on a path that does not write it: zeros, or an empty array.
func (t *importer) placeholder(like ir.Type) *ir.Value {
	if like.Kind == ir.TensorArray {
		array := t.b.Value("create_array", like.DType)
		array.Type.Shape = like.Shape
		return array
	}
	shape := make(tensor.Shape, like.Rank())
	for i, d := range like.Shape {
		shape[i] = max(d, -d)
	}
	return t.b.Value("full", shape, 0, like.DType, ir.Place{Kind: ir.CPU})
}

// write makes value the variable's current one. No two variables share a value, so that each keeps its name,
// and an in-place op changes only the one that it names.
func (t *importer) write(v *variable, value *ir.Value) {
	switch {
	case value.Name == "", value.Name == v.name:
	case v.reads == 0:
		return
	case value.Type.Kind == ir.TensorArray:
		value = t.b.Value("assign_array", value)
	default:
		value = t.b.Value("assign", value)
	}
	value.Name = v.name
	v.value, t.written[v.name] = value, v
}

// only returns the variable in a slot that must hold exactly one.
func only(slots map[string][]*variable, slot string) (*variable, error) {
	if len(slots[slot]) != 1 {
		return nil, fmt.Errorf("the slot %s has %d variables, want 1", slot, len(slots[slot]))
	}
	return slots[slot][0], nil
}
