package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ctxlock"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/wire"
)

// Options say how a session runs. It always has one thread, on the CPU.
type Options struct {
	// Passes names built-in passes to apply first.
	Passes []string
	// Fetch, MemoryBudget, Unoptimized, CheckNumerics and Precision are as in [core.Options].
	Fetch         []string
	MemoryBudget  int64
	Unoptimized   bool
	CheckNumerics bool
	Precision     core.Precision
}

// Session is used as a [core.Session] is, but its runs take turns. After a crash, an exhausted memory limit or a
// missed deadline, the next run loads the model into a new guest.
type Session struct {
	box             *Sandbox
	load            *wire.Request
	inputs, outputs []wire.Port
	// open ends when the session is closed.
	open  context.Context
	close context.CancelFunc
	// turn guards guest.
	turn  ctxlock.Lock
	guest *guest
}

// Load opens the model at a path, as [core.Load] does, and compiles it, both inside a new guest.
// It follows links, so a folder from a stranger is better given to LoadFS through an [os.Root].
func (s *Sandbox) Load(ctx context.Context, path string, options Options) (*Session, error) {
	return s.LoadFS(ctx, files.OS{}, filepath.ToSlash(filepath.Clean(path)), options)
}

// LoadFS is like Load in any file system. The guest gets copies of the model's files, and no way to open others.
func (s *Sandbox) LoadFS(ctx context.Context, fsys fs.FS, path string, options Options) (*Session, error) {
	load, err := withFiles(wire.Load, fsys, path, s.config.MemoryLimit)
	if err != nil {
		return nil, err
	}
	options.Passes, options.Fetch = slices.Clone(options.Passes), slices.Clone(options.Fetch) // a new guest gets them again
	load.Options = wire.Options(options)
	session := &Session{box: s, load: load, turn: ctxlock.New()}
	session.open, session.close = context.WithCancel(s.open)
	loaded, err := session.restart(ctx)
	if err != nil {
		session.close()
		return nil, err
	}
	session.inputs, session.outputs = loaded.Inputs, loaded.Outputs
	return session, nil
}

// Parse returns the error that [core.LoadFS] would, without asking that the model can run.
func (s *Sandbox) Parse(ctx context.Context, fsys fs.FS, path string) error {
	parse, err := withFiles(wire.Parse, fsys, path, s.config.MemoryLimit)
	if err != nil {
		return err
	}
	g := s.start(s.open)
	defer g.stop()
	_, err = g.callWithin(ctx, s.config.Timeout, parse)
	return err
}

// restart loads the model into a new guest.
func (s *Session) restart(ctx context.Context) (*wire.Reply, error) {
	s.guest = s.box.start(s.open)
	loaded, err := s.guest.callWithin(ctx, s.box.config.Timeout, s.load)
	if err != nil {
		s.guest.stop()
	}
	return loaded, err
}

// Inputs returns the feeds that a run needs.
func (s *Session) Inputs() []core.Port { return wire.ToPorts(s.inputs) }

// Outputs describes the results of a run, in order.
func (s *Session) Outputs() []core.Port { return wire.ToPorts(s.outputs) }

// Run computes the outputs from a tensor for each input, by name. It returns as soon as the context ends.
func (s *Session) Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	request := &wire.Request{Call: wire.Run}
	for name, t := range inputs {
		if t != nil {
			request.Arrays = append(request.Arrays, wire.FromTensor(name, t))
		}
	}
	var reply *wire.Reply
	err := s.turn.Do(ctx, func() (err error) { // the wait does not count against Config.Timeout
		reply, err = s.call(ctx, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(reply.Arrays) != len(s.outputs) {
		return nil, fmt.Errorf("%w: it gave %d outputs, want %d", ErrTrap, len(reply.Arrays), len(s.outputs))
	}
	outputs := make([]*tensor.Tensor, len(reply.Arrays))
	for i, a := range reply.Arrays {
		if outputs[i], err = a.Tensor(); err != nil {
			return nil, fmt.Errorf("%w: output %d: %w", ErrTrap, i, err)
		}
	}
	return outputs, nil
}

// call starts a new guest if the last one has ended.
func (s *Session) call(ctx context.Context, request *wire.Request) (*wire.Reply, error) {
	if s.open.Err() != nil {
		return nil, core.ErrClosed
	}
	if s.guest.alive.Err() != nil {
		if _, err := s.restart(ctx); err != nil {
			return nil, err
		}
	}
	return s.guest.callWithin(ctx, s.box.config.Timeout, request)
}

// Close ends the guest. A run in progress fails with core.ErrClosed, as later ones do.
func (s *Session) Close() error {
	s.close()
	return nil
}
