package core

import (
	"fmt"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// feedMutable turns the mutable parameters into feeds, which no pass can fold, and returns those.
func (s *Session) feedMutable(m *Model) ([]*ir.Value, error) {
	readers := map[string][]*ir.Op{}
	for o := range m.Body.Walk() {
		if name, ok := o.ParameterName(); ok {
			readers[name] = append(readers[name], o)
		}
	}
	feeds := make([]*ir.Value, len(s.mutable))
	values := make([]*tensor.Tensor, len(s.mutable))
	for i, name := range s.mutable {
		if values[i] = m.Params[name]; values[i] == nil || len(readers[name]) == 0 {
			return nil, fmt.Errorf("cannot make %s mutable: the model has no such parameter, or it is named twice", name)
		}
		feed := m.newFeed(readers[name][0].Result(0), name)
		m.Body.Insert(feed, m.Body.First())
		feeds[i] = feed.Result(0)
		for _, reader := range readers[name] {
			reader.Result(0).ReplaceWith(feeds[i])
		}
		delete(readers, name)
	}
	s.parameters.Store(&values)
	return feeds, nil
}

// SetParameters replaces parameters that Options.Mutable names, all at once and without compiling again.
// Runs in progress keep the old values. The session keeps the tensors, which must not be changed afterwards.
func (s *Session) SetParameters(values map[string]*tensor.Tensor) error {
	for {
		old := s.parameters.Load()
		updated := slices.Clone(*old)
		for name, value := range values {
			i := slices.Index(s.mutable, name)
			if i < 0 {
				return fmt.Errorf("%w: the parameter %s is not among Options.Mutable", ErrInput, name)
			}
			if value == nil || !ir.ConstOf(value).Admits(ir.ConstOf(updated[i])) {
				return fmt.Errorf("%w: the parameter %s is %v, and cannot become %v", ErrInput, name, updated[i], value)
			}
			updated[i] = value
		}
		if s.parameters.CompareAndSwap(old, &updated) {
			return nil
		}
	}
}
