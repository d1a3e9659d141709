package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pir/pir/core/internal/cpu"
	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

// Options say how a session runs. The zero value suits most programs.
type Options struct {
	// Device, unless it is nil, runs the steps that it can in place of the CPU.
	Device Device `json:"-"`
	// Threads is the most threads that one run uses. The default, and the limit, is GOMAXPROCS.
	Threads int
	// Precision is Float32 unless it is given. A session with a Device computes in float32 in any case.
	Precision Precision
	// MemoryBudget, unless it is 0, bounds the bytes of activations of all runs together. A run that does not fit
	// beside the others waits for them; one that cannot fit at all fails with ErrOverBudget. The arena on a
	// Device counts; weights and inputs do not.
	MemoryBudget int64
	// Fetch names values to return in place of the model's outputs, as for [Model.Cut].
	Fetch []string
	// Mutable names the parameters that [Session.SetParameters] may replace. They are never folded.
	Mutable []string
	// Unoptimized runs the ops as they stand, with no folding, fusion or change of layout.
	Unoptimized bool
	// CheckNumerics fails a run with ErrNotFinite at the first op that gives a NaN or an infinity.
	// It implies Unoptimized, so that the op is one of the model's.
	CheckNumerics bool
	// Rank is the rank that the session's distributed ops act as. If the model has any, a run that fails ends the job.
	Rank Rank `json:"-"`
	// Rings gives the ranks that a ring_id stands for; one that is not listed stands for all. An op's root, peer
	// and rank are positions in its ring's list.
	Rings map[int][]int
	// Tables takes the gradients of push_dense and push_sparse_v2. Without it those ops have no effect.
	Tables Tables `json:"-"`
	// Warn is told of what is allowed but may be a mistake. The default writes each message to standard error once.
	Warn func(message string) `json:"-"`

	backendHook
}

// backendHook lets package doctor change the CPU's backend before a session takes it.
type backendHook = hidden.Part[func(*cpu.Backend) driver.Backend]

// Session runs a model at any input size. It is safe for concurrent use, and its runs share the weights.
// If the model has an optimizer's op, each run is a step of training: it keeps what it writes to parameters for the next.
type Session struct {
	feeds   []feed
	outputs []Port
	// source is the model before any pass, in whose terms errors are given. It lacks the large weights.
	source     *Model
	mutable    []string
	state      *state // nil unless the model is a training program
	member     membership
	parameters atomic.Pointer[[]*tensor.Tensor] // in the order of mutable
	executable atomic.Pointer[exec.Executable]  // nil once closed
}

// NewSession compiles a model. Later changes to the model's program do not reach the session,
// but the memory of its weights is shared and must not be changed while the session is in use.
// The sessions of a model share their packed weights, and keep no original that they can recover from those.
func NewSession(model *Model, options Options) (*Session, error) {
	if options.Threads < 0 {
		return nil, fmt.Errorf("the number of threads is %d, want 0 (the default) or more", options.Threads)
	}
	if options.MemoryBudget < 0 {
		return nil, fmt.Errorf("the memory budget is %d bytes, want 0 (no bound) or more", options.MemoryBudget)
	}
	source, state := model.Clone(), stateOf(model)
	if len(options.Fetch) > 0 {
		if err := source.fetch(options.Fetch, state != nil); err != nil {
			return nil, err
		}
	}
	if err := source.checkRunnable(); err != nil {
		return nil, err
	}
	member, err := options.membership(source)
	if err != nil {
		return nil, err
	}
	s := &Session{member: member, source: source, feeds: feedsOf(source), outputs: source.Outputs(), mutable: slices.Clone(options.Mutable)}
	if s.state = state; state != nil {
		s.mutable = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.mutable, state.names))))
	}
	if err := s.compile(source.Clone(), options); err != nil {
		return nil, err
	}
	weights.Strip(source.Program)
	return s, nil
}

func (s *Session) compile(m *Model, options Options) error {
	var feeds []*ir.Value
	for i, o := range m.ends(op.Feed) {
		declareShape(o, s.feeds[i].admitted)
		feeds = append(feeds, o.Result(0))
	}
	parameters, err := s.feedMutable(m)
	if err == nil && s.state != nil {
		err = s.fetchState(m, parameters)
	}
	if err != nil {
		return err
	}
	if err := m.bindTables(options); err != nil {
		return err
	}
	sequence, err := options.passes()
	if err != nil {
		return err
	}
	if err := m.apply(nil, sequence); err != nil {
		return err
	}
	config, err := m.execConfig(options)
	if err != nil {
		return err
	}
	config.Weights = cmp.Or(m.store, new(weights.Store)).NewSet(s.source.Params)
	if options.Device != nil {
		if config.Device, err = deviceSessionOf(options.Device); err != nil {
			return err
		}
	}
	s.executable.Store(exec.Compile(m.Program, append(feeds, parameters...), m.ends(op.Fetch), config))
	return nil
}

// Inputs returns the feeds that a run needs.
func (s *Session) Inputs() []Port { return s.source.Inputs() }

// Outputs describes the results of a run, in order.
func (s *Session) Outputs() []Port { return slices.Clone(s.outputs) }

// Run computes the outputs from a tensor for each input, by name. It only reads the inputs, and only until it
// returns; the outputs are the caller's own. It returns within milliseconds of the context's end.
func (s *Session) Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	return s.run(ctx, inputs, nil)
}

func (s *Session) run(ctx context.Context, inputs map[string]*tensor.Tensor, observe exec.Observer) ([]*tensor.Tensor, error) {
	if s.state != nil {
		return s.step(ctx, inputs, observe)
	}
	return s.execute(ctx, inputs, observe)
}

func (s *Session) execute(ctx context.Context, inputs map[string]*tensor.Tensor, observe exec.Observer) (outputs []*tensor.Tensor, err error) {
	err = s.call(ctx, inputs, func(ctx context.Context, executable *exec.Executable, feeds []*tensor.Tensor) error {
		outputs, err = executable.Run(ctx, feeds, observe)
		return err
	})
	return outputs, err
}

// call checks the inputs of a run, and explains its failure.
func (s *Session) call(ctx context.Context, inputs map[string]*tensor.Tensor, run func(context.Context, *exec.Executable, []*tensor.Tensor) error) error {
	executable := s.executable.Load()
	if executable == nil || !executable.Hold() {
		return ErrClosed
	}
	defer func() { _ = executable.Release() }() // a run's results stand, whatever becomes of a Close that it put off
	feeds, err := s.arrange(inputs)
	if err != nil {
		return err
	}
	err = run(s.member.attach(ctx), executable, append(feeds, *s.parameters.Load()...))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return s.member.fail(ctx.Err())
	}
	return s.member.fail(s.explain(feeds, err))
}

// Close lets go of the session's plans, arenas and packed weights. Runs in progress finish; later ones fail with ErrClosed.
// A device's memory is freed at once, or as the last of those runs ends.
func (s *Session) Close() error {
	if executable := s.executable.Swap(nil); executable != nil {
		return executable.Close()
	}
	return nil
}
