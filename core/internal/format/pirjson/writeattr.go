package pirjson

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

func (w *writer) typ(t ir.Type) {
	switch t.Kind {
	case ir.Tensor:
		w.tagged(tagTensor, func() { w.shaped(t, `"NCHW",[],0`) }) // the layout, LoD and offset, which Paddle never varies
	case ir.TensorArray:
		w.tagged(tagTensorArray, func() { w.shaped(t, `"NCHW"`) })
	case ir.Vector:
		w.tagged(tagVector, func() { w.list(len(t.Items), func(i int) { w.typ(t.Items[i]) }) })
	default:
		w.printf(`{"#":%q}`, tagAbsent)
	}
}

func (w *writer) shaped(t ir.Type, rest string) {
	if t.DType.Size() == 0 {
		w.fail(fmt.Errorf("the type %v has no element type that can be saved", t))
		return
	}
	w.printf(`[{"#":%q},`, elementTags[t.DType])
	w.ints(t.Shape)
	w.print("," + rest + "]")
}

func (w *writer) attrs(op *ir.Op, names []string) {
	w.list(len(names), func(i int) {
		w.print(`{"AT":`)
		w.attr(op.Attrs[names[i]])
		w.print(`,"N":`)
		w.string(names[i])
		w.print("}")
	})
}

func (w *writer) attr(attr ir.Attr) {
	switch a := attr.(type) {
	case ir.Bool:
		w.plain(tagBool, strconv.FormatBool(bool(a)))
	case ir.Int32:
		w.plain(tagInt32, strconv.Itoa(int(a)))
	case ir.Int64:
		w.plain(tagInt64, strconv.FormatInt(int64(a), 10))
	case ir.Float32:
		w.floatAttr(tagFloat32, float64(a))
	case ir.Float64:
		w.floatAttr(tagFloat64, float64(a))
	case ir.Complex:
		w.plain(tagComplex128, "["+w.finite(real(a))+","+w.finite(imag(a))+"]")
	case ir.String:
		w.tagged(tagString, func() { w.string(string(a)) })
	case ir.Array:
		w.tagged(tagArray, func() { w.list(len(a), func(i int) { w.attr(a[i]) }) })
	case ir.IntArray:
		w.tagged(tagIntArray, func() { w.ints(a) })
	case ir.DataType:
		w.plain(tagDataType, strconv.Quote(strings.Replace(tensor.DType(a).String(), tensor.Undefined.String(), undefinedDType, 1)))
	case ir.Place:
		w.plain(tagPlace, fmt.Sprintf(`[%d,%d,""]`, a.Kind, a.Device))
	case ir.Opaque:
		w.opaque(a)
	default:
		w.fail(errors.New("an attribute is nil"))
	}
}

func (w *writer) tagged(tag string, data func()) {
	w.print(`{"#":`)
	w.string(tag)
	w.print(`,"D":`)
	data()
	w.print("}")
}

func (w *writer) plain(tag, data string) { w.tagged(tag, func() { w.print(data) }) }

func (w *writer) opaque(attr ir.Opaque) {
	if attr.JSON == "" {
		attr.JSON = "null"
	}
	if _, err := parse([]byte(attr.JSON)); err != nil {
		w.fail(fmt.Errorf("an attribute of type %s: %w", attr.Tag, err))
	}
	w.plain(attr.Tag, attr.JSON)
}

func (w *writer) floatAttr(tag string, f float64) {
	if !math.IsInf(f, 0) && !math.IsNaN(f) {
		w.plain(tag, w.finite(f))
		return
	}
	// Paddle writes NaN, but reads only NAN.
	w.printf(`{"#":%q,"VD":%q}`, tag, strings.ToUpper(strings.TrimPrefix(fmt.Sprint(f), "+")))
}

// finite spells a float so that it is not read as an integer, which would lose the sign of -0.
func (w *writer) finite(f float64) string {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		w.fail(fmt.Errorf("the format cannot hold %v in a complex number", f))
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func (w *writer) ints(ints []int) {
	w.list(len(ints), func(i int) { w.print(strconv.Itoa(ints[i])) })
}

func (w *writer) string(s string) {
	if !utf8.ValidString(s) {
		w.fail(fmt.Errorf("the string %.40q is not UTF-8, as JSON must be", s))
	}
	w.print(`"`)
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\':
			w.out = append(w.out, '\\', c)
		case c < ' ':
			w.printf(`\u%04x`, c)
		default:
			w.out = append(w.out, c)
		}
	}
	w.print(`"`)
}
