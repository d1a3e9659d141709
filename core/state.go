package core

import (
	"context"
	"slices"

	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ctxlock"
)

// state is what a session of a training program carries from one run to the next.
type state struct {
	// names lists the parameters that a run overwrites. The executable gives their new values after its outputs.
	names []string
	// turn makes the runs take turns, since each starts from what the last has left.
	turn ctxlock.Lock
}

// stateOf returns nil unless the model has an optimizer's op.
func stateOf(m *Model) *state {
	if !autodiff.Trains(m.Program, m.Registry) {
		return nil
	}
	return &state{names: autodiff.Overwritten(m.Program, m.Registry), turn: ctxlock.New()}
}

// fetchState fetches the feeds that stand for the state at the end of the program, where they have been overwritten.
func (s *Session) fetchState(m *Model, parameters []*ir.Value) error {
	b, first := m.Builder(), 0
	for _, fetch := range m.ends(op.Fetch) {
		first = column(fetch) + 1
	}
	for i, name := range s.state.names {
		b.Op("fetch", parameters[slices.Index(s.mutable, name)], name, first+i)
	}
	return b.Err()
}

// step runs a training program once, and keeps the new state unless the run fails.
func (s *Session) step(ctx context.Context, inputs map[string]*tensor.Tensor, observe exec.Observer) (outputs []*tensor.Tensor, err error) {
	err = s.state.turn.Do(ctx, func() error {
		results, err := s.execute(ctx, inputs, observe)
		if err != nil {
			return err
		}
		updated := map[string]*tensor.Tensor{}
		for i, name := range s.state.names {
			updated[name] = results[len(s.outputs)+i]
		}
		outputs = slices.Clone(results[:len(s.outputs)])
		return s.SetParameters(updated)
	})
	return outputs, err
}

// Parameters returns the present values of the parameters that can change: those that Options.Mutable names, and
// those that a training program overwrites. The tensors must not be changed.
func (s *Session) Parameters() map[string]*tensor.Tensor {
	values := map[string]*tensor.Tensor{}
	for i, value := range *s.parameters.Load() {
		values[s.mutable[i]] = value
	}
	return values
}

// fetch makes the named values the outputs. A training program keeps the rest of its work, as in Paddle's executor.
func (m *Model) fetch(names []string, trains bool) error {
	if !trains {
		return m.Cut(nil, names)
	}
	values := make([]*ir.Value, len(names))
	for i, name := range names {
		var err error
		if values[i], err = m.findTensor(name); err != nil {
			return err
		}
	}
	return m.replaceFetches(names, values)
}
