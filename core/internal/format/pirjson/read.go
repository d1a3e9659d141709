package pirjson

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pir/pir/core/ir"
)

// Read returns the program in a file of any version, without weights, and that version.
// Result types are those that were saved, and ops need not be known.
func Read(data []byte) (program *ir.Program, version int, err error) {
	if len(data) > MaxBytes {
		return nil, 0, fmt.Errorf("%d bytes of JSON are past the limit of %d MiB", len(data), MaxBytes>>20)
	}
	root, err := parse(data)
	if err != nil {
		return nil, 0, err
	}
	header := root.get("base_code")
	if string(header.get("magic").raw()) != `"pir"` {
		return nil, 0, errors.New(`this JSON is not a Paddle program: it has no "base_code" with the magic "pir"`)
	}
	r := &reader{values: map[int]*ir.Value{}, strings: map[string]string{}, opNames: map[string]string{}}
	if version = r.int(r.member(header, "version")); version > NewestVersion {
		return nil, 0, fmt.Errorf("the format version is %d, from a newer Paddle: the newest that can be read is %d", version, NewestVersion)
	}
	program = ir.NewProgram()
	r.region(r.only(r.member(r.member(root, "program"), "regions")), program.Body, 0)
	if r.err != nil {
		return nil, 0, r.err
	}
	return program, version, nil
}

// reader builds a program from a document. After its first error it reads only zeros and empty lists.
type reader struct {
	values  map[int]*ir.Value // those in scope, by id
	defined []int             // their ids, oldest first
	strings map[string]string // one copy of each
	opNames map[string]string // by tag
	ops     int
	err     error
}

func (r *reader) region(n node, block *ir.Block, depth int) {
	if depth > ir.MaxNesting {
		r.fail(n, "regions nest deeper than the limit of %d", ir.MaxNesting)
	}
	blocks := r.member(n, "blocks")
	if blocks.is('[') && blocks.len() == 0 {
		return
	}
	body := r.only(blocks)
	outer := len(r.defined)
	for arg := range r.list(body.get("args")).items() {
		if depth == 0 {
			r.fail(arg, "the program's own block has an argument")
		}
		r.define(r.member(arg, "#"), block.AddArg(r.typ(r.member(arg, "TT"))))
	}
	for op := range r.list(r.member(body, "ops")).items() {
		if block.Append(r.op(op, depth)); r.err != nil {
			return
		}
	}
	for _, id := range r.defined[outer:] {
		delete(r.values, id)
	}
	r.defined = r.defined[:outer]
}

func (r *reader) op(n node, depth int) *ir.Op {
	if r.ops++; r.ops > ir.MaxOps {
		r.fail(n, "the program is past the limit of %d ops", ir.MaxOps)
	}
	tag := r.string(r.member(n, "#"))
	if tag == parameterTag {
		return r.parameter(n)
	}
	op := ir.NewOp(r.opName(tag), nil, nil)
	r.attrs(n.get("A"), op.Attrs)
	r.attrs(n.get("OA"), op.Attrs)
	for operand := range r.list(n.get("I")).items() {
		op.AddOperand(r.use(r.member(operand, "%")))
	}
	for region := range r.list(n.get("regions")).items() {
		r.region(region, op.AddRegion().Block(), depth+1)
	}
	for result := range r.list(n.get("O")).items() {
		r.result(result, op)
	}
	if tag == "1.data" {
		dataToParameter(op)
	}
	return op
}

// dataToParameter makes a parameter of a data op that is persistable: Paddle saves its value with the weights.
func dataToParameter(op *ir.Op) {
	if name := op.Attrs["name"]; name != nil && flagIsSet(op, "persistable") {
		op.Name, op.Attrs = ir.ParameterOp, ir.Attrs{"parameter_name": name}
	}
}

// flags holds the attribute that 0 and 1 stand for in a parameter op.
var flags = [2]ir.Attr{ir.Array{ir.Bool(false)}, ir.Array{ir.Bool(true)}}

func (r *reader) parameter(n node) *ir.Op {
	fields := r.member(n, "A")
	op := ir.NewOp(ir.ParameterOp, nil, ir.Attrs{"parameter_name": ir.String(r.string(r.item(fields, len(parameterFlags))))})
	r.flags(fields, parameterFlags, op.Attrs)
	r.flags(n.get("OA"), resultFlags, op.Attrs)
	r.result(r.member(n, "O"), op)
	if !flagIsSet(op, "persistable") && len(op.Results()) == 1 {
		parameterToZeros(op)
	}
	return op
}

// parameterToZeros serves a parameter that Paddle saves no value for, such as an LSTM's dropout state.
func parameterToZeros(op *ir.Op) {
	t := op.Result(0).Type
	op.Name = "pd_op.full"
	op.Attrs = ir.Attrs{"shape": ir.IntArray(t.Shape), "value": ir.Float64(0), "dtype": ir.DataType(t.DType), "place": ir.Place{}}
}

func (r *reader) flags(list node, names []string, attrs ir.Attrs) {
	for i, name := range names {
		if flag := list.item(i); flag != (node{}) {
			attrs[name] = flags[r.int(flag)&1]
		}
	}
}

// opName spells out the dialect's number. An unknown dialect keeps it.
func (r *reader) opName(tag string) string {
	name, seen := r.opNames[tag]
	if !seen {
		name = tag
		prefix, rest, _ := strings.Cut(tag, ".")
		if number, err := strconv.Atoi(prefix); err == nil && number >= 0 && number < len(dialects) {
			name = dialects[number] + "." + rest
		}
		r.opNames[tag] = name
	}
	return name
}

func (r *reader) result(n node, op *ir.Op) {
	r.define(r.member(n, "%"), op.AddResult(r.typ(r.member(n, "TT"))))
}

// define gives a value its id. The id 0 stands for no value.
func (r *reader) define(n node, v *ir.Value) {
	switch id := r.int(n); {
	case r.values[id] != nil:
		r.fail(n, "value %d is defined twice", id)
	case id != 0:
		r.values[id] = v
		r.defined = append(r.defined, id)
	}
}

func (r *reader) use(n node) *ir.Value {
	id := r.int(n)
	v := r.values[id]
	if v == nil && id != 0 {
		r.fail(n, "value %d is not defined before it is used", id)
	}
	return v
}

// fail records an error at a node, unless there is one already. A node is missing only after an error.
func (r *reader) fail(n node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", n.doc.locate(int(n.doc.spans[n.index].start)), fmt.Sprintf(format, args...))
	}
}

func (r *reader) want(n node, what string) {
	r.fail(n, "found %.40s, want %s", n.raw(), what)
}

func (r *reader) member(object node, key string) node {
	member := object.get(key)
	if member == (node{}) {
		r.want(object, "an object with the key "+strconv.Quote(key))
	}
	return member
}

func (r *reader) item(list node, position int) node {
	item := list.item(position)
	if item == (node{}) {
		r.want(list, fmt.Sprintf("a list of at least %d", position+1))
	}
	return item
}

func (r *reader) only(list node) node {
	if list.len() != 1 {
		r.want(list, "a list of one")
	}
	return list.item(0)
}

// list returns an array, or nothing after an error. One that is missing or null is empty.
func (r *reader) list(n node) node {
	if n != (node{}) && !n.is('[') && string(n.raw()) != "null" {
		r.want(n, "a list")
	}
	if r.err != nil {
		return node{}
	}
	return n
}
