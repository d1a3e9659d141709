// Package service answers the requests of package sandbox, inside the WASI guest.
package service

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/wire"
)

// handler answers one kind of request.
type handler func(ctx context.Context, s *Service, request *wire.Request) (*wire.Reply, error)

var calls = map[string]handler{
	"version": version, "dispose": dispose, "load": load, "apply": apply, "compile": compile, "run": run,
}

// Service holds what the host has handles to. It takes one request at a time.
type Service struct {
	objects    map[int]any
	lastHandle int
}

// New returns a service that holds nothing.
func New() *Service { return &Service{objects: map[int]any{}} }

// Answer reports a failure in the reply.
func (s *Service) Answer(request *wire.Request) *wire.Reply {
	reply, err := s.answer(request)
	if err != nil {
		return &wire.Reply{Error: wire.FromError(err)}
	}
	return reply
}

func (s *Service) answer(request *wire.Request) (reply *wire.Reply, err error) {
	call := calls[request.Call]
	if call == nil {
		return nil, fmt.Errorf("unknown call %q", request.Call)
	}
	// A panic would take the host's other models with it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s: %v", request.Call, cause)
		}
	}()
	ctx, cancel := wire.Timeout(request.TimeoutMS)
	defer cancel()
	return call(ctx, s, request)
}

// keep returns a new handle to an object.
func (s *Service) keep(object any) int {
	s.lastHandle++
	s.objects[s.lastHandle] = object
	return s.lastHandle
}

// lookup returns what one of a request's handles stands for.
func lookup[T any](s *Service, request *wire.Request, i int) (object T, err error) {
	found := false
	if i < len(request.Handles) {
		object, found = s.objects[request.Handles[i]].(T)
	}
	if !found {
		err = fmt.Errorf("%s: %w, or the model was disposed", request.Call, core.ErrClosed)
	}
	return object, err
}

func version(context.Context, *Service, *wire.Request) (*wire.Reply, error) {
	return &wire.Reply{Text: wire.Version}, nil
}

func dispose(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	for _, handle := range request.Handles {
		delete(s.objects, handle)
	}
	return &wire.Reply{}, nil
}
