//go:build js

package main

import (
	"cmp"
	"reflect"
	"strings"
	"syscall/js"
)

// property is a struct's field as JavaScript sees it.
type property struct {
	name     string
	index    []int
	omitZero bool
}

var knownProperties = map[reflect.Type][]property{}

// propertiesOf returns the fields of a struct, and of those that it embeds, as its json tags say.
// One without a name in its tag has its own, in JavaScript's spelling.
func propertiesOf(t reflect.Type) []property {
	if knownProperties[t] == nil {
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.Anonymous && name != "-" {
				p := property{cmp.Or(name, lowerFirst(field.Name)), field.Index, options == "omitzero"}
				knownProperties[t] = append(knownProperties[t], p)
			}
		}
	}
	return knownProperties[t]
}

var knownNames = map[reflect.Type]js.Value{}

// namesOf returns the names of a struct's properties, as an array.
func namesOf(t reflect.Type) js.Value {
	if knownNames[t].IsUndefined() {
		var names []any
		for _, p := range propertiesOf(t) {
			names = append(names, p.name)
		}
		knownNames[t] = js.ValueOf(names)
	}
	return knownNames[t]
}

// lowerFirst turns TimeoutMs into timeoutMs, and the likes of ID and DType into id and dtype.
func lowerFirst(name string) string {
	if len(name) > 1 && name[1] < 'a' {
		return strings.ToLower(name)
	}
	return strings.ToLower(name[:1]) + name[1:]
}
