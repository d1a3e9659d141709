//go:build js

package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"syscall/js"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

const vectorMark = "@VECTOR"

// The ops that JavaScript has defined, and their declarations.
var (
	customOps  []custom.Op
	customDefs []op.Def
)

// scriptOp is the CustomOp of js/src/custom.ts.
type scriptOp struct {
	Name, Dialect          string
	Inputs, Outputs, Attrs []string
	InPlace                map[string]string
	Infer, Kernel          js.Value
}

// define changes nothing if it fails.
func define(scripts []scriptOp) error {
	ops := slices.Clone(customOps)
	for _, script := range scripts {
		declared, err := script.declare()
		if err != nil {
			return within(script.Name, err)
		}
		ops = append(slices.DeleteFunc(ops, func(o custom.Op) bool { return o.Name == script.Name }), declared)
	}
	defs, err := custom.Defs(ops...)
	if err != nil {
		return err
	}
	if _, err := core.Registry().With(defs...); err != nil {
		return err
	}
	customOps, customDefs = ops, defs
	return nil
}

func (s scriptOp) declare() (custom.Op, error) {
	declared := custom.Op{
		Name: s.Name, Inputs: s.Inputs, Outputs: s.Outputs, Attrs: s.Attrs, InPlace: s.InPlace,
		PyOp: s.Dialect != "custom_op", Kernel: s.run,
	}
	if s.Infer.Truthy() {
		declared.Infer = s.infer
	}
	switch {
	case !slices.Contains([]string{"", "py_op", "custom_op"}, s.Dialect):
		return declared, fmt.Errorf("the dialect is %q, want py_op or custom_op", s.Dialect)
	case !s.Kernel.Truthy():
		return declared, errors.New("it has no kernel")
	}
	return declared, nil
}

func (s scriptOp) infer(m *custom.Meta) ([]custom.Type, error) {
	var types map[string]custom.Type
	if err := invoke(s.Infer, &types, s.inputs(encode(m.Inputs)), encode(m.Attrs)); err != nil {
		return nil, within("its infer function", err)
	}
	var inferred []custom.Type
	for _, output := range s.Outputs {
		if !slices.Contains(slices.Collect(maps.Values(s.InPlace)), output) {
			inferred = append(inferred, types[scriptName(output)])
		}
	}
	return inferred, nil
}

func (s scriptOp) run(c *custom.Call) error {
	var results map[string]js.Value
	if err := invoke(s.Kernel, &results, s.inputs(encode(c.Inputs)), encode(c.Attrs)); err != nil {
		return within("its kernel", err)
	}
	for _, output := range s.Outputs {
		name := scriptName(output)
		var tensors []*tensor.Tensor
		if result := results[name]; result.Truthy() {
			if !strings.Contains(output, vectorMark) {
				result = js.ValueOf([]any{result})
			}
			if err := fromCallback.decode(result, reflect.ValueOf(&tensors).Elem()); err != nil {
				return within("its kernel's "+name, err)
			}
		} else if len(c.Outputs[output]) > 0 {
			return fmt.Errorf("its kernel gives no %s: it must return { %[1]s: tensor } at once", name)
		}
		c.Set(output, tensors...)
	}
	return nil
}

// inputs makes an object of the op's inputs, given an array under each declared name. Only a vector stays one.
func (s scriptOp) inputs(arrays js.Value) js.Value {
	object := js.ValueOf(map[string]any{})
	for _, declared := range s.Inputs {
		items := arrays.Get(declared)
		if !strings.Contains(declared, vectorMark) {
			items = items.Index(0)
		}
		object.Set(scriptName(declared), items)
	}
	return object
}

// scriptName leaves out the marks that only describe an input or an output, and keeps @GRAD and @NEW.
func scriptName(declared string) string {
	return strings.ReplaceAll(strings.ReplaceAll(declared, vectorMark, ""), "@OPTIONAL", "")
}
