package pirjson

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// typ reads a type. One that the IR lacks, such as a sparse tensor, is absent, and an unknown element type undefined.
func (r *reader) typ(n node) ir.Type {
	switch r.string(r.member(n, "#")) {
	case tagTensor:
		return r.shaped(ir.Tensor, r.member(n, "D"))
	case tagTensorArray:
		return r.shaped(ir.TensorArray, r.member(n, "D"))
	case tagVector:
		vector := ir.VectorOf()
		for item := range r.list(n.get("D")).items() {
			vector.Items = append(vector.Items, r.typ(item))
		}
		return vector
	}
	return ir.Type{}
}

func (r *reader) shaped(kind ir.Kind, fields node) ir.Type {
	element := slices.Index(elementTags, r.string(r.member(r.item(fields, 0), "#")))
	shape := r.ints(r.item(fields, 1))
	if len(shape) > tensor.MaxRank {
		r.fail(fields, "rank %d is past the limit of %d", len(shape), tensor.MaxRank)
	}
	for i, d := range shape {
		shape[i] = max(d, tensor.Unknown)
	}
	return ir.Type{Kind: kind, DType: tensor.DType(max(element, 0)), Shape: shape}
}

func (r *reader) attrs(list node, attrs ir.Attrs) {
	for entry := range r.list(list).items() {
		attrs[r.string(r.member(entry, "N"))] = r.attr(r.member(entry, "AT"))
	}
}

func (r *reader) attr(n node) ir.Attr {
	tag := r.string(r.member(n, "#"))
	switch tag {
	case tagBool:
		return ir.Bool(r.bool(r.member(n, "D")))
	case tagInt32:
		return ir.Int32(r.sizedInt(r.member(n, "D"), 32))
	case tagInt64:
		return ir.Int64(r.sizedInt(r.member(n, "D"), 64))
	case tagFloat32:
		return ir.Float32(r.floatAttr(n))
	case tagFloat64:
		return ir.Float64(r.floatAttr(n))
	case tagComplex64, tagComplex128:
		return r.complex(r.member(n, "D"), 0)
	case tagString:
		return ir.String(r.string(r.member(n, "D")))
	case tagArray:
		return r.array(n.get("D"))
	case tagIntArray:
		return ir.IntArray(r.ints(n.get("D")))
	case tagScalar:
		return r.scalar(r.member(n, "D"))
	case tagPlace:
		fields := r.member(n, "D")
		return ir.Place{Kind: ir.PlaceKind(r.int(r.item(fields, 0))), Device: r.int(r.item(fields, 1))}
	case tagDataType:
		name := r.string(r.member(n, "D"))
		if dtype, err := tensor.ParseDType(name); err == nil || name == undefinedDType {
			return ir.DataType(dtype)
		}
	}
	return ir.Opaque{Tag: tag, JSON: string(n.get("D").raw())}
}

func (r *reader) array(n node) ir.Array {
	array := make(ir.Array, 0, n.len())
	for item := range r.list(n).items() {
		array = append(array, r.attr(item))
	}
	return array
}

// scalar reads a dtype and a value of it.
func (r *reader) scalar(fields node) ir.Attr {
	dtype, _ := tensor.ParseDType(r.string(r.item(fields, 0)))
	switch value := r.item(fields, 1); {
	case dtype == tensor.Bool:
		return ir.Bool(r.bool(value))
	case tensor.Complexes.Has(dtype):
		return r.complex(fields, 1)
	case tensor.Floats.Has(dtype):
		return ir.Float64(r.float(value))
	default:
		return ir.Int64(r.int(value))
	}
}

func (r *reader) complex(fields node, first int) ir.Attr {
	return ir.Complex(complex(r.float(r.item(fields, first)), r.float(r.item(fields, first+1))))
}

// floatAttr reads D, or else VD, which spells NaN, INF or -INF.
func (r *reader) floatAttr(n node) float64 {
	word := n.get("VD")
	if word == (node{}) {
		return r.float(r.member(n, "D"))
	}
	f, err := strconv.ParseFloat(r.string(word), 64)
	if err != nil {
		r.want(word, "NaN, INF or -INF")
	}
	return f
}

func (r *reader) float(n node) float64 {
	f, err := strconv.ParseFloat(string(n.raw()), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		r.want(n, "a number")
	}
	return f
}

func (r *reader) int(n node) int { return int(r.sizedInt(n, strconv.IntSize)) }

func (r *reader) sizedInt(n node, bits int) int64 {
	i, err := strconv.ParseInt(string(n.raw()), 10, bits)
	if err != nil {
		r.want(n, "an integer of "+strconv.Itoa(bits)+" bits")
	}
	return i
}

func (r *reader) ints(n node) []int {
	ints := slices.Grow([]int(nil), n.len())
	for item := range r.list(n).items() {
		ints = append(ints, r.int(item))
	}
	return ints
}

func (r *reader) bool(n node) bool {
	word := n.raw()
	if string(word) != "true" && string(word) != "false" {
		r.want(n, "true or false")
	}
	return string(word) == "true"
}

func (r *reader) string(n node) string {
	if !n.is('"') {
		r.want(n, "a string")
		return ""
	}
	quoted := n.raw()
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		plain, ok := unescape(text)
		if !ok {
			r.want(n, "a string with valid escapes")
		}
		text = plain
	}
	s, seen := r.strings[string(text)]
	if !seen {
		s = string(text)
		r.strings[s] = s
	}
	return s
}
