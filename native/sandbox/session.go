package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/osfs"
	"github.com/pir/pir/internal/wire"
)

// Options say how a session runs. A guest has one thread, whatever Threads says.
type Options struct {
	core.Options
	// Passes names built-in passes to apply first.
	Passes []string
}

// Session is used as a [core.Session] is, but its runs take turns. After a crash, an exhausted memory limit or a
// missed deadline, the next run loads the model into a new guest.
type Session struct {
	box             *Sandbox
	load            *wire.Request
	options         Options
	inputs, outputs []wire.Port
	// open ends when the session is closed.
	open  context.Context
	close context.CancelFunc
	// turn guards the fields below it.
	turn   chan struct{}
	guest  *guest
	handle int
}

// Load opens the model at a path, as [core.Load] does, and compiles it, both inside a new guest.
// It follows links, so a folder from a stranger is better given to LoadFS through an [os.Root].
func (s *Sandbox) Load(ctx context.Context, path string, options Options) (*Session, error) {
	return s.LoadFS(ctx, osfs.FS{}, filepath.ToSlash(filepath.Clean(path)), options)
}

// LoadFS is like Load in any file system. The guest gets copies of the model's files, and no way to open others.
func (s *Sandbox) LoadFS(ctx context.Context, fsys fs.FS, path string, options Options) (*Session, error) {
	if options.Device != nil {
		return nil, errors.New("a sandboxed session cannot use a Device")
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	load, err := loadRequest(fsys, path, s.config.MemoryLimit)
	if err != nil {
		return nil, err
	}
	session := &Session{box: s, load: load, options: options, turn: make(chan struct{}, 1)}
	session.open, session.close = context.WithCancel(s.open)
	compiled, err := session.restart(ctx)
	if err != nil {
		session.close()
		return nil, err
	}
	session.inputs, session.outputs = compiled.Inputs, compiled.Outputs
	return session, nil
}

// Parse returns the error that [core.LoadFS] would, without asking that the model can run.
func (s *Sandbox) Parse(ctx context.Context, fsys fs.FS, path string) error {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	load, err := loadRequest(fsys, path, s.config.MemoryLimit)
	if err != nil {
		return err
	}
	g := s.start()
	defer g.stop()
	_, err = g.call(ctx, load)
	return err
}

func (s *Session) restart(ctx context.Context) (*wire.Reply, error) {
	g := s.box.start()
	forget := context.AfterFunc(s.open, g.stop)
	context.AfterFunc(g.alive, func() { forget() })
	compiled, err := s.compile(ctx, g)
	if err != nil {
		g.stop()
		return nil, err
	}
	s.guest, s.handle = g, compiled.Handle
	return compiled, nil
}

func (s *Session) compile(ctx context.Context, g *guest) (*wire.Reply, error) {
	loaded, err := g.call(ctx, s.load)
	if err != nil {
		return nil, err
	}
	model := []int{loaded.Handle}
	if _, err := g.call(ctx, &wire.Request{Call: "apply", Handles: model, Passes: s.options.Passes}); err != nil {
		return nil, err
	}
	return g.call(ctx, &wire.Request{Call: "compile", Handles: model, Options: s.options.Options})
}

// Inputs returns the feeds that a run needs.
func (s *Session) Inputs() []core.Port { return wire.ToPorts(s.inputs) }

// Outputs describes the results of a run, in order.
func (s *Session) Outputs() []core.Port { return wire.ToPorts(s.outputs) }

// Run computes the outputs from a tensor for each input, by name. It returns as soon as the context ends.
func (s *Session) Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	request := &wire.Request{Call: "run"}
	for name, t := range inputs {
		if t != nil {
			request.Arrays = append(request.Arrays, wire.FromTensor(name, t))
		}
	}
	reply, err := s.call(ctx, request)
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

// call waits for the session's turn, which does not count against Config.Timeout.
func (s *Session) call(ctx context.Context, request *wire.Request) (*wire.Reply, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.open.Err() != nil:
		return nil, core.ErrClosed
	case s.guest.alive.Err() != nil:
		ctx, cancel := s.box.bound(ctx)
		defer cancel()
		if _, err := s.restart(ctx); err != nil {
			return nil, err
		}
	}
	ctx, cancel := s.box.bound(ctx)
	defer cancel()
	request.Handles = []int{s.handle}
	return s.guest.call(ctx, request)
}

// Close ends the guest. A run in progress fails with core.ErrClosed, as later ones do.
func (s *Session) Close() error {
	s.close()
	return nil
}
