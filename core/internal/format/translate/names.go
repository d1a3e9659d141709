package translate

import (
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
)

// listMark ends the name of a slot that holds a list of one-element tensors.
const listMark = "[]"

// legacyNames returns the slots and attributes that may stand for a name of a signature, strongest first.
func legacyNames(form *declare.Legacy, name string) []string {
	switch given := form.Names[name]; given {
	case "":
		return []string{camelCase(name), name}
	case "-":
		return nil
	default:
		return strings.Split(given, "|")
	}
}

func camelCase(name string) string {
	var camel strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		if word != "" {
			camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return camel.String()
}

// bookkeeping holds the attributes that Paddle puts on every op, and that do not change what it computes.
var bookkeeping = map[string]bool{
	"op_role": true, "op_role_var": true, "op_namescope": true, "op_device": true, "op_callstack": true, "with_quant_attr": true,
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
