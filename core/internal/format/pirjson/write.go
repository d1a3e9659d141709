package pirjson

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/ir"
)

// Write returns a program as JSON of [WrittenVersion], without its weights. It writes the ops as they are:
// the caller sees to it that Paddle defines them.
func Write(program *ir.Program) ([]byte, error) {
	w := &writer{ids: map[*ir.Value]int{nil: 0}}
	w.printf(`{"base_code":{"magic":"pir","trainable":true,"version":%d},"program":{"regions":[`, WrittenVersion)
	w.region(program.Body)
	w.print("]}}")
	return w.out, w.err
}

// writer puts keys in sorted order, as Paddle does. It keeps its first error.
type writer struct {
	out []byte
	// ids count up for results, and down for block arguments.
	ids                    map[*ir.Value]int
	results, args, regions int
	err                    error
}

func (w *writer) print(text string) { w.out = append(w.out, text...) }

func (w *writer) printf(format string, args ...any) { w.out = fmt.Appendf(w.out, format, args...) }

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// list writes an array of n values.
func (w *writer) list(n int, item func(i int)) {
	w.print("[")
	for i := range n {
		if i > 0 {
			w.print(",")
		}
		item(i)
	}
	w.print("]")
}

func (w *writer) region(block *ir.Block) {
	w.printf(`{"#":"region_%[1]d","blocks":[{"#":"block_%[1]d","args":`, w.regions)
	w.regions++
	w.list(len(block.Args()), func(i int) {
		w.args--
		w.define("#", w.args, block.Args()[i])
	})
	w.print(`,"ops":`)
	ops := slices.Collect(block.Ops())
	w.list(len(ops), func(i int) {
		failed := w.err != nil
		if w.op(ops[i]); w.err != nil && !failed {
			w.err = &ir.OpError{Op: ops[i], Err: w.err}
		}
	})
	w.print("}]}")
}

func (w *writer) op(op *ir.Op) {
	if name, ok := op.ParameterName(); ok && len(op.Results()) == 1 {
		w.parameter(op, name)
		return
	}
	var own, perResult []string
	for _, name := range slices.Sorted(maps.Keys(op.Attrs)) {
		if _, isList := op.Attrs[name].(ir.Array); isList && slices.Contains(resultFlags, name) {
			perResult = append(perResult, name)
		} else {
			own = append(own, name)
		}
	}
	w.print(`{"#":`)
	w.string(opTag(op.Name))
	w.print(`,"A":`)
	w.attrs(op, own)
	w.print(`,"I":`)
	w.list(len(op.Operands()), func(i int) { w.use(op.Operand(i)) })
	w.print(`,"O":`)
	w.list(len(op.Results()), func(i int) { w.result(op.Result(i)) })
	w.print(`,"OA":`)
	w.attrs(op, perResult)
	if regions := op.Regions(); len(regions) > 0 {
		w.print(`,"regions":`)
		w.list(len(regions), func(i int) { w.region(regions[i].Block()) })
	}
	w.print("}")
}

func (w *writer) parameter(op *ir.Op, name string) {
	w.printf(`{"#":%q,"A":[%s,`, parameterTag, flagDigits(op, parameterFlags))
	w.string(name)
	w.print(`],"DA":[],"O":`)
	w.result(op.Result(0))
	w.printf(`,"OA":[%s],"QA":[]}`, flagDigits(op, resultFlags))
}

func flagDigits(op *ir.Op, names []string) string {
	digits := make([]string, len(names))
	for i, name := range names {
		digits[i] = "0"
		if flagIsSet(op, name) {
			digits[i] = "1"
		}
	}
	return strings.Join(digits, ",")
}

func opTag(name string) string {
	dialect, rest, _ := strings.Cut(name, ".")
	if number := slices.Index(dialects, dialect); number >= 0 {
		return strconv.Itoa(number) + "." + rest
	}
	return name
}

func (w *writer) use(v *ir.Value) {
	id, defined := w.ids[v]
	if !defined {
		w.fail(errors.New("an operand is not defined before this op"))
	}
	w.printf(`{"%%":%d}`, id)
}

func (w *writer) result(v *ir.Value) {
	w.results++
	w.define("%", w.results, v)
}

func (w *writer) define(key string, id int, v *ir.Value) {
	w.ids[v] = id
	w.printf(`{%q:%d,"TT":`, key, id)
	w.typ(v.Type)
	w.print("}")
}
