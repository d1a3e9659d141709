//go:build js

package main

import (
	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
)

// shapesInfo is documented in js/src/model.ts.
type shapesInfo struct {
	Inputs, Outputs [][]string
	Values          map[string][]string
	Constraints     []constraintInfo
	Assumed         []constraintInfo
	RunTime         map[string]string
	Unruled         []string
	FLOPs           string `json:",omitzero"`
}

type constraintInfo struct{ Condition, Words string }

func (m *model) shapes(named map[string][]string) (shapesInfo, error) {
	shapes, err := m.Shapes(named)
	if err != nil {
		return shapesInfo{}, err
	}
	info, labels := shapesInfo{Values: map[string][]string{}, RunTime: map[string]string{}, Unruled: shapes.Unruled}, m.Labels()
	for _, dims := range shapes.Inputs {
		info.Inputs = append(info.Inputs, texts(dims))
	}
	for _, dims := range shapes.Outputs {
		info.Outputs = append(info.Outputs, texts(dims))
	}
	for v, label := range labels {
		if v.Type.Kind == ir.Tensor {
			info.Values[label] = texts(shapes.Dims(v))
		}
	}
	info.Constraints, info.Assumed = constraintInfos(shapes.Constraints), constraintInfos(shapes.Assumed)
	for _, size := range shapes.RunTime {
		info.RunTime[size.Symbol] = size.Op.Name
	}
	if formula, _, ok := shapes.FLOPs(); ok {
		info.FLOPs = formula.String()
	}
	return info, nil
}

func constraintInfos(constraints []core.Constraint) (infos []constraintInfo) {
	for _, c := range constraints {
		infos = append(infos, constraintInfo{c.Condition.String(), c.Words})
	}
	return infos
}

func texts(dims []core.Expr) []string {
	all := make([]string, len(dims))
	for i, d := range dims {
		all[i] = d.String()
	}
	return all
}

func (m *model) applyRules(text string) (map[string]int, error) {
	rules, err := rewrite.ParseRules(text, m.Registry)
	if err != nil {
		return nil, err
	}
	counts, err := m.ApplyRules(rules, nil)
	if err == nil {
		m.changed()
	}
	return counts, err
}
