package service

import (
	"context"
	"io/fs"
	"testing/fstest"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/wire"
)

// Files shows contents as files of those names.
func Files(contents map[string][]byte) fs.FS {
	files := fstest.MapFS{}
	for name, data := range contents {
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func load(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	files := map[string][]byte{}
	for _, a := range request.Arrays {
		files[a.Name] = a.Data
	}
	model, err := core.LoadFS(Files(files), request.Path)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{Handle: s.Keep(model)}, nil
}

func apply(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	model, err := Object[*core.Model](s, request, 0)
	if err != nil || len(request.Passes) == 0 {
		return &wire.Reply{}, err
	}
	passes, err := core.Passes(request.Passes...)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{}, model.Apply(nil, passes...)
}
