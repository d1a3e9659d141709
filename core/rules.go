package core

import "github.com/pir/pir/core/rewrite"

// ApplyRules is [Model.ApplyTraced] for rules that [rewrite.ParseRules] has read. Trace may be nil.
// It returns how often each rule applied, by name.
func (m *Model) ApplyRules(rules *rewrite.Rules, trace func(rewrite.Event)) (map[string]int, error) {
	counts, pass := map[string]int{}, rules.Pass()
	for _, name := range rules.Names() {
		counts[name] = 0
	}
	err := m.ApplyTraced(func(event rewrite.Event) {
		if event.Pass == pass.Name && event.Op != nil && event.Note == "" {
			counts[event.Rule]++
		}
		if trace != nil {
			trace(event)
		}
	}, pass)
	if err != nil {
		return nil, err
	}
	return counts, nil
}
