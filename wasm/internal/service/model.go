package service

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/wire"
)

// Files shows arrays as the files that they hold.
func Files(arrays []wire.Array) fs.FS {
	files := fstest.MapFS{}
	for _, a := range arrays {
		files[a.Name] = &fstest.MapFile{Data: a.Data}
	}
	return files
}

func load(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	model, err := core.LoadFS(Files(request.Arrays), request.Path)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{Handle: s.Keep(model)}, nil
}

// onModel makes a call of a function on the request's model.
func onModel(call func(*core.Model, *wire.Request) (*wire.Reply, error)) Call {
	return func(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
		model, err := Object[*core.Model](s, request, 0)
		if err != nil {
			return nil, err
		}
		return call(model, request)
	}
}

// description is the ModelInfo of the npm package.
type description struct {
	Format      string            `json:"format"`
	Inputs      []wire.Port       `json:"inputs"`
	Outputs     []wire.Port       `json:"outputs"`
	Parameters  int               `json:"parameters"`
	Ops         map[string]int    `json:"ops"`
	Unsupported map[string]string `json:"unsupported"`
	FLOPs       *int64            `json:"flops,omitempty"`
}

var describe = onModel(func(model *core.Model, _ *wire.Request) (*wire.Reply, error) {
	d := description{
		Format: model.Format, Inputs: wire.FromPorts(model.Inputs()), Outputs: wire.FromPorts(model.Outputs()),
		Ops: map[string]int{}, Unsupported: map[string]string{},
	}
	for _, weights := range model.Params {
		d.Parameters += weights.Len()
	}
	for o := range model.Body.Walk() {
		d.Ops[o.Name]++
	}
	for _, u := range model.Unsupported() {
		d.Unsupported[u.Op] = u.Reason
	}
	if flops, known := model.FLOPs(); known {
		d.FLOPs = &flops
	}
	return &wire.Reply{Report: d}, nil
})

var printText = onModel(func(model *core.Model, _ *wire.Request) (*wire.Reply, error) {
	return &wire.Reply{Text: model.String()}, nil
})

var infer = onModel(func(model *core.Model, request *wire.Request) (*wire.Reply, error) {
	sized := model.Clone()
	for _, input := range request.Inputs {
		if err := sized.FixInput(input.Name, input.Shape...); err != nil {
			return nil, err
		}
	}
	*model = *sized
	return &wire.Reply{Outputs: wire.FromPorts(model.Outputs())}, nil
})

var apply = onModel(func(model *core.Model, request *wire.Request) (*wire.Reply, error) {
	if len(request.Passes) == 0 {
		return &wire.Reply{}, nil
	}
	passes, err := core.Passes(request.Passes...)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{}, model.Apply(nil, passes...)
})

var convert = onModel(func(model *core.Model, request *wire.Request) (*wire.Reply, error) {
	files, err := core.Encode(model, request.Path)
	reply := &wire.Reply{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		reply.Arrays = append(reply.Arrays, wire.FromFile(name, files[name]))
	}
	return reply, err
})
