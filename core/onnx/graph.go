package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/tensor"
)

type graph struct {
	name            string
	nodes           []*node
	inputs, outputs []port
}

type node struct {
	kind            string
	inputs, outputs []string
	attrs           attrs
}

// attrs holds a node's attributes, as the Go types that encodeAttr lists.
type attrs map[string]any

// A port is an input or an output of a graph. Each of its dims is a number or a name; nil leaves even the rank open.
type port struct {
	value
	dims []string
}

// A builder makes the main graph and those inside it. All constants are initializers of the main one.
type builder struct {
	opset int
	// graph is the one being filled.
	graph        *graph
	initializers []value
	// constants finds an initializer by its tensor or, if that is small, by its contents.
	constants map[any]value
	// taken counts the uses of each name.
	taken map[string]int
}

func newBuilder(opset int) *builder {
	return &builder{opset: opset, graph: &graph{name: "main"}, constants: map[any]value{}, taken: map[string]int{}}
}

var errOpset = errors.New("needs opset")

// need refuses an op if the opset is too early for what it is written with.
func (b *builder) need(opset int) {
	if b.opset < opset {
		abort.With("it %w %d", errOpset, opset)
	}
}

// fresh returns a name that nothing has yet: the wanted one, if that is free.
func (b *builder) fresh(wanted string) string {
	name := wanted
	for name == "" || b.taken[name] > 0 {
		name = wanted + "." + strconv.Itoa(b.taken[wanted])
		b.taken[wanted]++
	}
	b.taken[name]++
	return name
}

func wantElementType(dtype tensor.DType) {
	if elementTypes[dtype] == 0 {
		abort.With("ONNX has no ops on %v", dtype)
	}
}

// initializer returns the value that holds t, and gives it a name like this one if it is new.
func (b *builder) initializer(name string, t *tensor.Tensor) value {
	wantElementType(t.DType())
	var key any = t
	if len(t.Bytes()) <= maxInlineSize {
		key = fmt.Sprint(t.DType(), t.Shape(), string(t.Bytes()))
	}
	v, found := b.constants[key]
	if !found {
		v = value{b: b, name: b.fresh(name), dtype: t.DType(), shape: append(tensor.Shape{}, t.Shape()...), contents: t}
		b.constants[key], b.initializers = v, append(b.initializers, v)
	}
	return v
}

func (b *builder) constant(t *tensor.Tensor) value { return b.initializer("constant", t) }

// ints returns a constant list of int64.
func (b *builder) ints(list ...int) value {
	wide := make([]int64, len(list))
	for i, n := range list {
		wide[i] = int64(n)
	}
	return b.constant(tensor.Vector(wide...))
}

// index returns a constant 0-D int64.
func (b *builder) index(n int) value { return b.constant(tensor.Scalar(int64(n))) }

// floats returns a constant list.
func (b *builder) floats(dtype tensor.DType, list ...float64) value {
	return b.constant(tensor.Vector(list...).As(dtype))
}

// emit adds a node with a result for each dtype. An argument is a value, a list of them, attrs, a []int for a
// constant list, or a number for a constant of the first value's dtype. The zero value leaves an input out.
func (b *builder) emit(kind string, results []tensor.DType, args ...any) []value {
	n := &node{kind: kind}
	var inputs []value
	for _, arg := range args {
		switch a := arg.(type) {
		case value:
			inputs = append(inputs, a)
		case []value:
			inputs = append(inputs, a...)
		case attrs:
			n.attrs = a
		case []int:
			inputs = append(inputs, b.ints(a...))
		default:
			inputs = append(inputs, inputs[0].operand(a))
		}
	}
	for _, input := range inputs {
		n.inputs = append(n.inputs, input.name)
	}
	if len(inputs) > 0 && inputs[0].dtype == tensor.Float64 && slices.Contains(float32Only, kind) {
		abort.With("runtimes have %s for float32 but not float64", kind)
	}
	outputs := make([]value, len(results))
	for i, dtype := range results {
		wantElementType(dtype)
		outputs[i] = value{b: b, name: b.fresh(kind), dtype: dtype}
		n.outputs = append(n.outputs, outputs[i].name)
	}
	b.graph.nodes = append(b.graph.nodes, n)
	return outputs
}

// float32Only lists the ops for which ONNX Runtime has no float64 kernel.
var float32Only = []string{
	"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Conv", "ConvTranspose", "Cosh", "Erf", "GRU", "LSTM", "RNN", "Sinh", "Tan",
}

// subgraph returns the graph that body builds. It takes values like those of like, and may read any outer value.
func (b *builder) subgraph(like []port, body func(inputs []value) []value) *graph {
	outer, g := b.graph, &graph{name: b.fresh("body")}
	b.graph = g
	defer func() { b.graph = outer }()
	inputs := make([]value, len(like))
	for i, p := range like {
		inputs[i] = value{b: b, name: b.fresh("argument"), dtype: p.dtype, sequence: p.sequence}
		g.inputs = append(g.inputs, port{inputs[i], p.dims})
	}
	for _, result := range body(inputs) {
		g.outputs = append(g.outputs, port{value: result.copied()})
	}
	return g
}

// results adds an If or a Loop whose results are like the ports.
func (b *builder) results(kind string, like []port, args ...any) []value {
	dtypes := make([]tensor.DType, len(like))
	for i, p := range like {
		dtypes[i] = p.dtype
	}
	results := b.emit(kind, dtypes, args...)
	for i, p := range like {
		results[i].sequence = p.sequence
	}
	return results
}

// branch adds an If.
func (b *builder) branch(condition value, yes, no func() []value) []value {
	first := b.subgraph(nil, func([]value) []value { return yes() })
	second := b.subgraph(nil, func([]value) []value { return no() })
	if len(first.outputs) == 0 {
		return nil
	}
	return b.results("If", first.outputs, condition.scalar().as(tensor.Bool), attrs{"then_branch": first, "else_branch": second})
}

// loop adds a Loop, of which count or condition may be left out. The body returns the next condition, the next values,
// and then any that are to be stacked over the iterations.
func (b *builder) loop(count, condition value, first []value, body func(iteration value, carried []value) []value) []value {
	like := []port{{value{dtype: tensor.Int64}, []string{}}, {value{dtype: tensor.Bool}, []string{}}}
	for _, v := range first {
		like = append(like, port{value: v})
	}
	g := b.subgraph(like, func(inputs []value) []value { return body(inputs[0], inputs[2:]) })
	if len(g.outputs) == 1 {
		return nil
	}
	return b.results("Loop", g.outputs[1:], count, condition, first, attrs{"body": g})
}

// repeat adds a Loop of count iterations.
func (b *builder) repeat(count value, first []value, body func(iteration value, carried []value) []value) []value {
	always := b.constant(tensor.Scalar(true))
	return b.loop(count.scalar(), always, first, func(iteration value, carried []value) []value {
		return append([]value{always}, body(iteration, carried)...)
	})
}

// prune drops the nodes and initializers that no output needs.
func (b *builder) prune() {
	needed := map[string]bool{}
	b.graph.prune(needed)
	b.initializers = slices.DeleteFunc(b.initializers, func(v value) bool { return !needed[v.name] })
}

func (g *graph) prune(needed map[string]bool) {
	for _, output := range g.outputs {
		needed[output.name] = true
	}
	for i, n := range slices.Backward(g.nodes) {
		if !slices.ContainsFunc(n.outputs, func(name string) bool { return needed[name] }) {
			g.nodes[i] = nil
			continue
		}
		for _, name := range n.inputs {
			needed[name] = true
		}
		for _, attr := range n.attrs {
			if inner, isGraph := attr.(*graph); isGraph {
				inner.prune(needed)
			}
		}
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return n == nil })
}
