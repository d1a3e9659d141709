package programdesc

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
)

// encoding says where an attribute's value lies in its message.
type encoding struct {
	number protowire.Number
	wire   protowire.Type
	item   AttrType // the type of each value
	list   bool
}

var encodings = map[AttrType]encoding{
	Int:          {3, protowire.VarintType, Int, false},
	Float:        {4, protowire.Fixed32Type, Float, false},
	String:       {5, protowire.BytesType, String, false},
	Ints:         {6, protowire.VarintType, Int, true},
	Floats:       {7, protowire.Fixed32Type, Float, true},
	Strings:      {8, protowire.BytesType, String, true},
	Boolean:      {10, protowire.VarintType, Boolean, false},
	Booleans:     {11, protowire.VarintType, Boolean, true},
	BlockIndex:   {12, protowire.VarintType, Int, false},
	Long:         {13, protowire.VarintType, Long, false},
	BlockIndices: {14, protowire.VarintType, Int, true},
	Longs:        {15, protowire.VarintType, Long, true},
	Float64s:     {16, protowire.Fixed64Type, Float64, true},
	VarName:      {17, protowire.BytesType, String, false},
	VarNames:     {18, protowire.BytesType, String, true},
	Float64:      {19, protowire.Fixed64Type, Float64, false},
	Scalar:       {20, protowire.BytesType, Scalar, false},
	Scalars:      {21, protowire.BytesType, Scalar, true},
}

// The types of a Scalar. Each one's value is in the field after its number.
const (
	boolScalar = iota + 1
	longScalar
	doubleScalar
	complexScalar
)

func (r *reader) attr(source field) (name string, attr Attr) {
	for f := range r.message(source) {
		switch f.number {
		case 1:
			name = r.text(f)
		case 2:
			attr.Type = AttrType(r.integer(f))
		}
	}
	how, known := encodings[attr.Type]
	if !known {
		r.fail("the attribute %q has the unknown type %d", name, attr.Type)
	}
	items := ir.Array{}
	for f := range r.message(source) {
		if f.number == how.number {
			for item := range r.repeated(f, how.wire) {
				items = append(items, r.item(how.item, item))
			}
		}
	}
	switch {
	case how.list:
		attr.Value = items
	case len(items) == 0:
		attr.Value = r.item(how.item, field{wire: how.wire})
	default:
		attr.Value = items[len(items)-1]
	}
	return name, attr
}

func (r *reader) item(t AttrType, f field) ir.Attr {
	switch t {
	case Int:
		return ir.Int32(f.bits)
	case Long:
		return ir.Int64(f.bits)
	case Boolean:
		return ir.Bool(f.bits != 0)
	case Float:
		return ir.Float32(math.Float32frombits(uint32(f.bits)))
	case Float64:
		return ir.Float64(math.Float64frombits(f.bits))
	case Scalar:
		return r.scalar(f)
	}
	return ir.String(f.bytes)
}

func (r *reader) scalar(source field) ir.Attr {
	var value ir.Attr = ir.Float64(0)
	for f := range r.message(source) {
		switch f.number - 1 {
		case boolScalar:
			value = ir.Bool(r.flag(f))
		case longScalar:
			value = ir.Int64(r.integer(f))
		case doubleScalar:
			value = r.item(Float64, r.want(f, protowire.Fixed64Type))
		case complexScalar:
			parts := map[protowire.Number]float64{}
			for part := range r.message(f) {
				parts[part.number] = math.Float64frombits(part.bits)
			}
			value = ir.Complex(complex(parts[1], parts[2]))
		}
	}
	return value
}

// encodeAttr converts the value to the attribute's type, so any width of number will do.
func encodeAttr(name string, attr Attr) message {
	m := message{}.text(1, name).integer(2, int(attr.Type))
	how := encodings[attr.Type]
	for _, item := range ir.AsArray(attr.Value) {
		m = m.item(how.number, how.item, item)
	}
	return m
}

func (m message) item(number protowire.Number, t AttrType, value ir.Attr) message {
	n, _ := attrconv.Int(value)
	x, _ := attrconv.Float(value)
	switch t {
	case Int:
		return m.integer(number, min(max(n, math.MinInt32), math.MaxInt32))
	case Long:
		return m.integer(number, n)
	case Boolean:
		return m.flag(number, n != 0)
	case Float:
		return m.put(field{number: number, wire: protowire.Fixed32Type, bits: uint64(math.Float32bits(float32(x)))})
	case Float64:
		return m.put(field{number: number, wire: protowire.Fixed64Type, bits: math.Float64bits(x)})
	case Scalar:
		return m.bytes(number, encodeScalar(value))
	}
	s, _ := value.(ir.String)
	return m.text(number, string(s))
}

func encodeScalar(value ir.Attr) message {
	switch v := value.(type) {
	case ir.Bool:
		return message{}.integer(1, boolScalar).item(boolScalar+1, Boolean, v)
	case ir.Int32, ir.Int64:
		return message{}.integer(1, longScalar).item(longScalar+1, Long, v)
	case ir.Complex:
		parts := message{}.item(1, Float64, ir.Float64(real(v))).item(2, Float64, ir.Float64(imag(v)))
		return message{}.integer(1, complexScalar).bytes(complexScalar+1, parts)
	}
	return message{}.integer(1, doubleScalar).item(doubleScalar+1, Float64, value)
}
