// Package attrconv reads attributes as Go values. Rules and kernels do so through op.Args.
package attrconv

import "github.com/pir/pir/core/ir"

// Int reads a number of any width, since Paddle's versions differ in the widths they save.
func Int(attr ir.Attr) (int, bool) {
	switch a := attr.(type) {
	case ir.Bool:
		if a {
			return 1, true
		}
		return 0, true
	case ir.Int32:
		return int(a), true
	case ir.Int64:
		return int(a), true
	case ir.Float32:
		return int(a), true
	case ir.Float64:
		return int(a), true
	}
	return 0, false
}

// Float reads a real number of any width.
func Float(attr ir.Attr) (float64, bool) {
	switch a := attr.(type) {
	case ir.Float32:
		return float64(a), true
	case ir.Float64:
		return float64(a), true
	}
	n, ok := Int(attr)
	return float64(n), ok
}

// Ints reads a list of numbers.
func Ints(attr ir.Attr) ([]int, bool) { return asList(attr, Int) }

// Floats reads a list of real numbers.
func Floats(attr ir.Attr) ([]float64, bool) { return asList(attr, Float) }

// Strings reads a list of strings.
func Strings(attr ir.Attr) ([]string, bool) {
	return asList(attr, func(item ir.Attr) (string, bool) {
		s, ok := item.(ir.String)
		return string(s), ok
	})
}

func asList[T any](attr ir.Attr, read func(ir.Attr) (T, bool)) ([]T, bool) {
	items := ir.AsArray(attr)
	list := make([]T, len(items))
	for i, item := range items {
		var ok bool
		if list[i], ok = read(item); !ok {
			return nil, false
		}
	}
	return list, attr != nil
}
