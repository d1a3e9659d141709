package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
)

const undefinedDType = "Undefined"

// placeNames holds the name of each kind of place at Paddle's number for it.
var placeNames = []string{AnyPlace: "undefined", CPU: "cpu", GPU: "gpu", "gpu_pinned", "xpu"}

// AttrText writes an attribute as the text form does, so that neither its type nor any bit of it depends on the op's signature.
func AttrText(attr Attr) string {
	cast, literal := spell(attr)
	if cast == "" {
		return literal
	}
	return "(" + cast + ")" + literal
}

// spell returns an attribute's text, and the name of its type if the text does not show that.
func spell(attr Attr) (cast, literal string) {
	switch a := attr.(type) {
	case Bool:
		return "", strconv.FormatBool(bool(a))
	case Int32:
		return "Int32", strconv.FormatInt(int64(a), 10)
	case Int64:
		return "Int64", strconv.FormatInt(int64(a), 10)
	case Float32:
		return "Float", floatText(float64(a), 32)
	case Float64:
		return "Double", floatText(float64(a), 64)
	case Complex:
		return "Complex", strings.Trim(strconv.FormatComplex(complex128(a), 'g', -1, 128), "()")
	case String:
		return "", strconv.Quote(string(a))
	case Array:
		return spellArray(a)
	case IntArray:
		return "IntArray", strings.ReplaceAll(tensor.Shape(a).String(), " ", "")
	case DataType:
		if tensor.DType(a) == tensor.Undefined {
			return "", undefinedDType
		}
		return "", tensor.DType(a).String()
	case Place:
		return "", "Place(" + placeText(a) + ")"
	case Opaque:
		return "Opaque", "[" + strconv.Quote(a.Tag) + "," + strconv.Quote(a.JSON) + "]"
	}
	return "", "<<NULL ATTRIBUTE>>"
}

// spellArray names the type of a list of like numbers once, in front of it.
func spellArray(array Array) (cast, literal string) {
	if len(array) == 0 {
		return "Array", "[]"
	}
	casts, items := make([]string, len(array)), make([]string, len(array))
	for i, item := range array {
		casts[i], items[i] = spell(item)
	}
	nested := slices.ContainsFunc(items, func(item string) bool { return strings.HasPrefix(item, "[") })
	if !nested && len(slices.Compact(slices.Clone(casts))) == 1 && numberReaders[casts[0]] != nil {
		return casts[0], "[" + strings.Join(items, ",") + "]"
	}
	for i, cast := range casts {
		if cast != "" {
			items[i] = "(" + cast + ")" + items[i]
		}
	}
	return "", "[" + strings.Join(items, ",") + "]"
}

// floatText gives the fewest digits that read back as the same bits, and spells the rest as C does: inf, -inf and nan.
func floatText(f float64, bits int) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, bits), "+"))
}

func placeText(place Place) string {
	if place == (Place{Kind: CPU}) {
		return placeNames[CPU]
	}
	kind := strconv.Itoa(int(place.Kind))
	if place.Kind >= 0 && int(place.Kind) < len(placeNames) {
		kind = placeNames[place.Kind]
	}
	return kind + ":" + strconv.Itoa(place.Device)
}
