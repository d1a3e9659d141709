package modeldiff

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// The ways in which a weight or an op differs.
const (
	Removed = "removed" // only the first model has it
	Added   = "added"   // only the second has it
	Changed = "changed"
)

// Weight is a weight that differs. A and B are its names, one of which may be empty.
type Weight struct {
	Change string `json:"change"`
	A      string `json:"a,omitempty"`
	B      string `json:"b,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// pairWeights returns, for each weight of b that has one, its counterpart in a. That has the same name, or else the
// same contents, or else the same type and place among those that are left.
func pairWeights(a, b *graph) map[string]string {
	pairs, taken := map[string]string{}, map[string]bool{}
	byName := func(_ *graph, name string) string { return name }
	byType := func(g *graph, name string) string { return fmt.Sprint(g.Params[name]) }
	byContents := func(g *graph, name string) string {
		if g.Params[name] == nil {
			return ""
		}
		return fmt.Sprint(g.Params[name], crc32.ChecksumIEEE(g.Params[name].Bytes()))
	}
	for _, key := range []func(*graph, string) string{byName, byContents, byType} {
		waiting := map[string][]string{}
		for _, name := range a.weights {
			if !taken[name] {
				waiting[key(a, name)] = append(waiting[key(a, name)], name)
			}
		}
		for _, name := range b.weights {
			if pairs[name] != "" {
				continue
			}
			if k := key(b, name); len(waiting[k]) > 0 {
				pairs[name], taken[waiting[k][0]], waiting[k] = waiting[k][0], true, waiting[k][1:]
			}
		}
	}
	return pairs
}

func (m *Match) compareWeights() {
	paired := map[string]bool{}
	var added []Weight
	for _, name := range m.b.weights {
		counterpart := m.weightInA[name]
		paired[counterpart] = true
		if counterpart == "" {
			added = append(added, Weight{Change: Added, B: name})
		} else if detail := weightChange(m.a.Params[counterpart], m.b.Params[name]); detail != "" {
			m.Weights = append(m.Weights, Weight{Changed, counterpart, name, detail})
		}
	}
	for _, name := range m.a.weights {
		if !paired[name] {
			m.Weights = append(m.Weights, Weight{Change: Removed, A: name})
		}
	}
	m.Weights = append(m.Weights, added...)
}

// weightChange says how two weights differ, or nothing if they do not.
func weightChange(a, b *tensor.Tensor) string {
	switch {
	case a == nil && b == nil:
		return ""
	case a == nil || b == nil:
		return "only one of the models has its values"
	case !slices.Equal(a.Shape(), b.Shape()):
		return fmt.Sprintf("%v -> %v", a, b)
	case a.DType() == b.DType() && bytes.Equal(a.Bytes(), b.Bytes()):
		return ""
	}
	deviation := conformance.Deviate(b, a)
	detail := fmt.Sprintf("largest difference %.3g, in values up to %.3g", deviation.Error, deviation.Scale)
	if a.DType() != b.DType() {
		return fmt.Sprintf("%v -> %v, %s", a.DType(), b.DType(), detail)
	}
	return detail
}
