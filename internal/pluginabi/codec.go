package pluginabi

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// word is the size of a number, and the alignment of everything in a message.
const word = 8

// maxItems bounds each list that is read.
const maxItems = 1 << 16

var errCutOff = errors.New("the message is cut off")

// codec appends values to a message, or reads them from one, so that each layout is written down once.
// After an error it reads zeros.
type codec struct {
	data    []byte
	reading bool
	err     error
	// elements says where those of each tensor that has been read lie.
	elements []span
}

// span is a part of a message, measured back from the message's end.
type span struct{ start, end int }

func (c *codec) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *codec) bits(v *uint64) {
	switch {
	case !c.reading:
		c.data = binary.LittleEndian.AppendUint64(c.data, *v)
	case c.err != nil || len(c.data) < word:
		*v = 0
		c.fail(errCutOff)
	default:
		*v, c.data = binary.LittleEndian.Uint64(c.data), c.data[word:]
	}
}

func (c *codec) int(v *int) {
	bits := uint64(*v)
	if c.bits(&bits); c.reading {
		*v = int(bits)
	}
}

func (c *codec) float(v *float64) {
	bits := math.Float64bits(*v)
	if c.bits(&bits); c.reading {
		*v = math.Float64frombits(bits)
	}
}

func (c *codec) bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	if c.int(&n); c.reading {
		*v = n != 0
	}
}

// length passes a number of items, each of at least the given size, and refuses more than the message can hold.
func (c *codec) length(n, size int) int {
	if c.int(&n); c.reading && (n < 0 || n > len(c.data)/size) {
		c.fail(errCutOff)
		return 0
	}
	return n
}

func padding(size int) int { return -size & (word - 1) }

// bytes shares the message's memory when it reads.
func (c *codec) bytes(v *[]byte) {
	n := c.length(len(*v), 1)
	if c.reading {
		*v, c.data = c.data[:n:n], c.data[min(n+padding(n), len(c.data)):]
		return
	}
	c.data = append(append(c.data, *v...), make([]byte, padding(n))...)
}

func (c *codec) string(v *string) {
	data := []byte(*v)
	if c.bytes(&data); c.reading {
		*v = string(data)
	}
}

func list[T any](c *codec, v *[]T, item func(*T)) {
	n := c.length(len(*v), word)
	if c.reading {
		*v = nil
		if n > maxItems {
			c.fail(fmt.Errorf("a list has %d items, past the limit of %d", n, maxItems))
		}
	}
	for i := 0; i < n && c.err == nil; i++ {
		if c.reading {
			*v = append(*v, *new(T))
		}
		item(&(*v)[i])
	}
}

// slots passes a list for each name.
func slots[T any](c *codec, names []string, v map[string][]T, item func(*T)) {
	for _, name := range names {
		items := v[name]
		if list(c, &items, item); c.reading {
			v[name] = items
		}
	}
}

func (c *codec) tensorType(v *custom.Type) {
	name := ""
	if v.DType != tensor.Undefined {
		name = v.DType.String()
	}
	if c.string(&name); c.reading && name != "" {
		dtype, err := tensor.ParseDType(name)
		v.DType = dtype
		c.fail(err)
	}
	list(c, (*[]int)(&v.Shape), c.int)
}

func (c *codec) tensor(v **tensor.Tensor) {
	var t custom.Type
	var data []byte
	if *v != nil {
		t, data = typeOf(*v), (*v).Bytes()
	}
	c.tensorType(&t)
	before := len(c.data)
	if c.bytes(&data); t.DType == tensor.Undefined {
		c.fail(errors.New("a tensor is missing"))
	}
	if c.reading && c.err == nil {
		*v, c.err = tensor.FromBytes(t.DType, data, t.Shape...)
		c.elements = append(c.elements, span{before - word, len(c.data)})
	}
}

// zeros writes a tensor of a type.
func (c *codec) zeros(t *custom.Type) {
	size, err := t.Shape.Bytes(t.DType)
	c.fail(err)
	c.tensorType(t)
	c.int(&size)
	c.data = append(c.data, make([]byte, size+padding(size))...)
}

func typeOf(t *tensor.Tensor) custom.Type { return custom.Type{DType: t.DType(), Shape: t.Shape()} }

func (c *codec) attrs(declared []string, v custom.Attrs) {
	for _, declaration := range declared {
		kind, name, _ := strings.Cut(declaration, " ")
		switch element, isList := strings.CutSuffix(kind, "[]"); element {
		case "bool":
			attr(c, v, name, isList, c.bool)
		case "int", "int64":
			attr(c, v, name, isList, c.int)
		case "float", "double":
			attr(c, v, name, isList, c.float)
		default:
			attr(c, v, name, isList, c.string)
		}
	}
}

func attr[T any](c *codec, attrs custom.Attrs, name string, isList bool, item func(*T)) {
	if isList {
		values, _ := attrs[name].([]T)
		list(c, &values, item)
		attrs[name] = values
		return
	}
	value, _ := attrs[name].(T)
	item(&value)
	attrs[name] = value
}
