package service

import (
	"context"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/wasm/internal/memfs"
)

func load(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	files := map[string][]byte{}
	for _, a := range request.Arrays {
		files[a.Name] = a.Data
	}
	model, err := core.LoadFS(memfs.New(files), request.Path)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{Handle: s.keep(model)}, nil
}

func apply(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	model, err := lookup[*core.Model](s, request, 0)
	if err != nil || len(request.Passes) == 0 {
		return &wire.Reply{}, err
	}
	passes, err := core.Passes(request.Passes...)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{}, model.Apply(nil, passes...)
}
