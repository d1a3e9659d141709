package op

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Args reads an op's operands and attributes by their names in its signature. An attribute that the op lacks
// has its default, and a mutable one reads the same as any other. An accessor that cannot answer ends the
// rule or kernel that called it, which then fails with an error.
// Outside of one it panics.
type Args struct {
	Schema *Schema
	Op     *ir.Op

	types          []ir.Type
	data           []Datum // while a kernel runs on the host
	wantedContents bool
}

// ErrNotKnown is the error of reading an operand's contents before they are known.
var ErrNotKnown = errors.New("is not known until the program runs")

// Args returns the arguments of op, taking its operands to have the given types.
func (s *Schema) Args(op *ir.Op, types []ir.Type) *Args {
	return &Args{Schema: s, Op: op, types: types}
}

// Has reports whether an optional operand, or an attribute without a default, is there.
func (a *Args) Has(name string) bool {
	p := a.param(name)
	return a.typeAt(p.Operand).Kind != ir.Absent || a.Op.Attrs[name] != nil
}

// Type returns an operand's type, whose Kind is Absent if there is none.
func (a *Args) Type(name string) ir.Type { return a.typeAt(a.param(name).Operand) }

// Shape returns an operand's shape, which the caller must not change.
func (a *Args) Shape(name string) tensor.Shape { return a.Type(name).Shape }

// DType returns an operand's element type.
func (a *Args) DType(name string) tensor.DType { return a.Type(name).DType }

// Types returns the types in a Tensor[] or Any... operand.
func (a *Args) Types(name string) []ir.Type {
	if p := a.param(name); p.Role == Variadic {
		return a.types[min(p.Operand, len(a.types)):]
	}
	return a.Type(name).Items
}

// Value returns an operand in the program, or nil.
func (a *Args) Value(name string) *ir.Value { return a.Op.Operand(a.param(name).Operand) }

// Known reports whether the contents of all these operands and mutable attributes can be read. Infer-meta asks
// this first, and only where the contents decide a shape: if they are unknown the op is planned during the run.
func (a *Args) Known(names ...string) bool {
	for _, name := range names {
		if !a.known(a.param(name)) {
			a.wantedContents = true
			return false
		}
	}
	return true
}

// WantedContents reports whether any accessor has been asked for contents that were not known.
// Result types inferred after that are a guess.
func (a *Args) WantedContents() bool { return a.wantedContents }

func (a *Args) known(p *Param) bool { return a.data != nil || settled(a.typeAt(p.Operand)) }

func settled(t ir.Type) bool {
	if t.Kind == ir.Tensor {
		return t.Const != nil || t.Shape.Len() == 0 && t.Shape.Known() && t.DType != tensor.Undefined
	}
	return !slices.ContainsFunc(t.Items, func(item ir.Type) bool { return !settled(item) })
}

// PartialInts is like [Args.Ints] for a list of sizes or axes that may be known only in part: the other elements
// are ir.UnknownInt. It reports false if even their number is unknown.
func (a *Args) PartialInts(name string) ([]int, bool) {
	if a.Known(name) {
		return a.Ints(name), true
	}
	return a.Type(name).Ints()
}

// Tensor returns the contents of an operand, which the caller must not change, or nil if it is absent.
func (a *Args) Tensor(name string) *tensor.Tensor { return a.datum(a.param(name)).Tensor }

// Tensors returns the contents of a Tensor[] operand or a tensor array, which the caller must not change.
func (a *Args) Tensors(name string) []*tensor.Tensor { return a.datum(a.param(name)).List }

func (a *Args) datum(p *Param) Datum {
	if !a.known(p) {
		a.wantedContents = true
		abort.With("%s %w", p.Name, ErrNotKnown)
	}
	if p.Operand >= 0 && p.Operand < len(a.data) {
		return a.data[p.Operand]
	}
	return DatumOf(a.typeAt(p.Operand))
}

// Scalar returns a number, as a tensor of one element. It keeps 64-bit integers and complex numbers whole.
func (a *Args) Scalar(name string) *tensor.Tensor {
	t := a.Tensor(name)
	if a.Type(name).Kind == ir.Vector {
		if items := a.Tensors(name); len(items) == 1 {
			t = items[0]
		}
	} else if t == nil {
		t = scalarTensor(a.Attr(name))
	}
	if t == nil || t.Len() != 1 {
		abort.With("%s is not a single number", name)
	}
	return t
}

// Int returns an integer.
func (a *Args) Int(name string) int {
	if a.Type(name).Kind != ir.Absent {
		return a.Scalar(name).Ints()[0]
	}
	n := read(a, name, attrconv.Int)
	if a.param(name).Type == "int" { // a file may hold it wider
		return int(saturated(n))
	}
	return n
}

// Float returns a real number.
func (a *Args) Float(name string) float64 {
	if a.Type(name).Kind != ir.Absent {
		return tensor.Values[float64](a.Scalar(name))[0]
	}
	return read(a, name, attrconv.Float)
}

// Bool returns a truth value.
func (a *Args) Bool(name string) bool { return a.Int(name) != 0 }

// Ints returns a new slice with a list of integers: an attribute, or the contents of a tensor or a vector.
func (a *Args) Ints(name string) []int {
	switch a.Type(name).Kind {
	case ir.Absent:
		return read(a, name, attrconv.Ints)
	case ir.Tensor:
		return a.Tensor(name).Ints()
	}
	ints := []int{}
	for _, t := range a.Tensors(name) {
		ints = append(ints, t.Ints()...)
	}
	return ints
}

// Floats returns a new slice with a list of real numbers: an attribute, or the contents of a tensor.
func (a *Args) Floats(name string) []float64 {
	if t := a.Tensor(name); t != nil {
		return slices.Clone(tensor.Values[float64](t))
	}
	return read(a, name, attrconv.Floats)
}

// Str returns a string attribute.
func (a *Args) Str(name string) string { return string(read(a, name, as[ir.String])) }

// Strs returns a list of strings.
func (a *Args) Strs(name string) []string { return read(a, name, attrconv.Strings) }

// DataType returns a DataType attribute.
func (a *Args) DataType(name string) tensor.DType {
	return tensor.DType(read(a, name, as[ir.DataType]))
}

// Attr returns an attribute as it is.
func (a *Args) Attr(name string) ir.Attr {
	attr := a.Op.Attrs[name]
	if attr == nil {
		attr = a.param(name).Default
	}
	if attr == nil {
		abort.With("the attribute %s is missing", name)
	}
	return attr
}

func read[T any](a *Args, name string, convert func(ir.Attr) (T, bool)) T {
	attr := a.Attr(name)
	value, ok := convert(attr)
	if !ok {
		abort.With("the attribute %s is %T(%v), want %s", name, attr, attr, a.param(name).Type)
	}
	return value
}

func as[T ir.Attr](attr ir.Attr) (T, bool) {
	value, ok := attr.(T)
	return value, ok
}

func (a *Args) param(name string) *Param {
	p := a.Schema.Param(name)
	if p == nil {
		abort.With("its signature has no operand or attribute %s", name)
	}
	return p
}

func (a *Args) resultIndex(name string) int {
	i := a.Schema.ResultIndex(name)
	if i < 0 {
		abort.With("its signature has no result %s", name)
	}
	return i
}

func (a *Args) typeAt(operand int) ir.Type {
	if operand < 0 || operand >= len(a.types) {
		return ir.Type{}
	}
	return a.types[operand]
}
