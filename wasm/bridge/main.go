//go:build js

// Command bridge is the guest inside the npm package. It sets one function on the global object that the package
// gives it: call(name, ...arguments) runs one of the Go functions in calls, and returns {value} or {error}.
package main

import (
	"errors"
	"fmt"
	"reflect"
	"syscall/js"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/wire"
)

// calls holds functions that return a value, an error, both or nothing. See decoder and encode for the types that cross.
var calls = map[string]any{
	"dispose": dispose, "define": define, "registry": registry, "passes": passNames,
	"load": load, "parse": parse, "readNPY": readNPY, "readNPZ": readNPZ, "writeNPZ": writeNPZ,

	"info": (*model).info, "print": (*model).print, "program": (*model).program, "legacy": (*model).legacy, "weight": (*model).weight,
	"shapes": (*model).shapes, "applyRules": (*model).applyRules,
	"clone": (*model).clone, "edit": (*model).edit, "infer": (*model).infer, "apply": (*model).apply, "gradient": (*model).gradient,
	"convert": (*model).convert, "compile": (*model).compile, "distribute": (*model).distribute,

	"inputs": (*session).Inputs, "outputs": (*session).Outputs, "run": (*session).run, "profile": (*session).profile,

	"clusterInputs": (*cluster).inputs, "clusterOutputs": (*cluster).outputs, "runCluster": (*cluster).run, "pull": (*cluster).pull,
}

func main() {
	delayFirstCollection()
	js.Global().Set("call", js.FuncOf(func(_ js.Value, args []js.Value) any {
		value, err := call(args[0].String(), args[1:])
		if err != nil {
			return map[string]any{"error": encode(failureOf(err))}
		}
		return map[string]any{"value": value}
	}))
	select {}
}

func call(name string, args []js.Value) (value js.Value, err error) {
	// A panic would take the host's other models with it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s: %v", name, cause)
		}
	}()
	if calls[name] == nil {
		return value, errors.New(`images need the larger ocr.wasm: import Pir from "paddle-pir/vision", or use Pir.create({ vision: true })`)
	}
	function := reflect.ValueOf(calls[name])
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.New(function.Type().In(i)).Elem()
		if err := fromCaller.decode(arg, in[i]); errors.Is(err, core.ErrClosed) {
			return value, err
		} else if err != nil {
			return value, fmt.Errorf("%w: %w", core.ErrInput, err)
		}
	}
	out := function.Call(in)
	if n := len(out); n > 0 && out[n-1].Type() == reflect.TypeFor[error]() {
		if err, failed := out[n-1].Interface().(error); failed {
			return value, err
		}
		out = out[:n-1]
	}
	if len(out) > 0 {
		value = encode(out[0].Interface())
	}
	return value, nil
}

// failure is what a PirError is made of.
type failure struct {
	Message string
	Code    string `json:",omitzero"`
	Line    int    `json:",omitzero"`
	Column  int    `json:",omitzero"`
}

func failureOf(err error) failure {
	f := failure{Message: err.Error(), Code: wire.FromError(err).Code}
	if known, ok := errors.AsType[*wire.Error](err); ok {
		f.Code = known.Code
	}
	if at, ok := errors.AsType[*ir.ParseError](err); ok {
		f.Line, f.Column = at.Line, at.Column
	}
	for at, ok := errors.AsType[*ir.OpError](err); ok; at, ok = errors.AsType[*ir.OpError](at.Err) {
		f.Line = max(f.Line, at.Op.Line) // that of the innermost op
	}
	return f
}
