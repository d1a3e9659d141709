package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/wasm/internal/memfs"
)

// serve answers package sandbox until that closes the pipe. A panic ends the guest, and the host starts another.
func serve(memoryLimit string) error {
	limit, err := strconv.ParseInt(memoryLimit, 10, 64)
	if err != nil {
		return err
	}
	// Collect early enough to leave room for the program's own data, and for holes in the heap.
	debug.SetMemoryLimit(limit / 4 * 3)
	var s server
	for {
		var request wire.Request
		if err := wire.Read(os.Stdin, &request, limit); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reply, err := s.answer(&request)
		if err != nil {
			reply = &wire.Reply{Error: wire.FromError(err)}
		}
		if err := wire.Write(os.Stdout, reply); err != nil {
			return err
		}
	}
}

// server holds the guest's one session, once it is loaded.
type server struct{ session *core.Session }

func (s *server) answer(request *wire.Request) (*wire.Reply, error) {
	switch request.Call {
	case wire.TellVersion:
		return &wire.Reply{Version: wire.Version}, nil
	case wire.Parse:
		_, err := parse(request)
		return &wire.Reply{}, err
	case wire.Load:
		return s.load(request)
	case wire.Run:
		return s.run(request.Arrays)
	}
	return nil, fmt.Errorf("unknown call %q", request.Call)
}

func parse(request *wire.Request) (*core.Model, error) {
	files := map[string][]byte{}
	for _, a := range request.Arrays {
		files[a.Name] = a.Data
	}
	return core.LoadFS(memfs.New(files), request.Path)
}

func (s *server) load(request *wire.Request) (*wire.Reply, error) {
	o := request.Options
	passes, err := core.Passes(o.Passes...)
	if err != nil {
		return nil, err
	}
	model, err := parse(request)
	if err == nil && len(o.Passes) > 0 {
		err = model.Apply(passes...)
	}
	if err != nil {
		return nil, err
	}
	s.session, err = core.NewSession(model, core.Options{
		Fetch: o.Fetch, MemoryBudget: o.MemoryBudget, Unoptimized: o.Unoptimized, CheckNumerics: o.CheckNumerics, Precision: o.Precision,
	})
	if err != nil {
		return nil, err
	}
	return &wire.Reply{Inputs: wire.FromPorts(s.session.Inputs()), Outputs: wire.FromPorts(s.session.Outputs())}, nil
}

func (s *server) run(feeds []wire.Array) (*wire.Reply, error) {
	inputs := map[string]*tensor.Tensor{}
	for _, a := range feeds {
		t, err := a.Tensor()
		if err != nil {
			return nil, fmt.Errorf("%w: the feed %s: %w", core.ErrInput, a.Name, err)
		}
		inputs[a.Name] = t
	}
	outputs, err := s.session.Run(context.Background(), inputs)
	if err != nil {
		return nil, err
	}
	reply := &wire.Reply{}
	for i, port := range s.session.Outputs() {
		reply.Arrays = append(reply.Arrays, wire.FromTensor(port.Name, outputs[i]))
	}
	return reply, nil
}
