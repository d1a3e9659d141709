package pluginabi

import (
	"context"
	"errors"
	"fmt"

	"github.com/pir/pir/core/custom"
)

// Transport carries a request to a plug-in, and returns a copy of the reply.
type Transport func(ctx context.Context, request []byte) ([]byte, error)

// Ops asks a plug-in for its ops. Their functions call it in turn.
func (t Transport) Ops(ctx context.Context) ([]custom.Op, error) {
	var described []description
	err := t.ask(ctx, describeRequest, 0, func(*codec) {}, func(c *codec) { list(c, &described, c.description) })
	if err != nil {
		return nil, err
	}
	ops := make([]custom.Op, len(described))
	for i, d := range described {
		ops[i] = d.Op
		ops[i].PyOp = d.flags&isPyOp != 0
		ops[i].Kernel = func(call *custom.Call) error { return t.kernel(i, &d.Op, call) }
		if d.flags&hasInfer != 0 {
			ops[i].Infer = func(m *custom.Meta) ([]custom.Type, error) { return t.infer(i, &d.Op, m) }
		}
	}
	return ops, nil
}

func (t Transport) infer(index int, o *custom.Op, m *custom.Meta) (types []custom.Type, err error) {
	err = t.ask(context.Background(), inferRequest, index,
		func(c *codec) { c.inferArguments(o, m) },
		func(c *codec) { list(c, &types, c.tensorType) })
	return types, err
}

func (t Transport) kernel(index int, o *custom.Op, call *custom.Call) error {
	types := map[string][]custom.Type{}
	for name, tensors := range call.Outputs {
		for _, output := range tensors {
			types[name] = append(types[name], typeOf(output))
		}
	}
	return t.ask(call.Context, kernelRequest, index,
		func(c *codec) { c.kernelArguments(o, call, types) },
		func(c *codec) { slots(c, o.Outputs, call.Outputs, c.tensor) })
}

func (t Transport) ask(ctx context.Context, kind, index int, write, read func(*codec)) error {
	request := &codec{}
	request.int(&kind)
	request.int(&index)
	write(request)
	data, err := t(ctx, request.data)
	if err != nil {
		return err
	}
	reply, failure := &codec{data: data, reading: true}, ""
	if reply.string(&failure); failure != "" {
		return errors.New(failure)
	}
	if read(reply); reply.err != nil {
		return fmt.Errorf("cannot read the plug-in's reply: %w", reply.err)
	}
	return nil
}
