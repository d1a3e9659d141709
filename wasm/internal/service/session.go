package service

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/wire"
)

func compile(_ context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	model, err := lookup[*core.Model](s, request, 0)
	if err != nil {
		return nil, err
	}
	session, err := core.NewSession(model, request.Options)
	if err != nil {
		return nil, err
	}
	return &wire.Reply{Handle: s.keep(session), Inputs: wire.FromPorts(session.Inputs()), Outputs: wire.FromPorts(session.Outputs())}, nil
}

func run(ctx context.Context, s *Service, request *wire.Request) (*wire.Reply, error) {
	session, err := lookup[*core.Session](s, request, 0)
	if err != nil {
		return nil, err
	}
	inputs := map[string]*tensor.Tensor{}
	for _, a := range request.Arrays {
		if inputs[a.Name], err = a.Tensor(); err != nil {
			return nil, fmt.Errorf("%w: the feed %s: %w", core.ErrInput, a.Name, err)
		}
	}
	outputs, err := session.Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	reply := &wire.Reply{}
	for i, port := range session.Outputs() {
		reply.Arrays = append(reply.Arrays, wire.FromTensor(port.Name, outputs[i]))
	}
	return reply, nil
}
