package pluginabi

import (
	"context"
	"fmt"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// Limits on what a plug-in says.
const (
	// maxMetaReply bounds every reply but a kernel's.
	maxMetaReply = 1 << 20
	// maxFailure is how many characters of an error are kept.
	maxFailure = 1 << 10
)

// smallRequest is the size up to which a request is written without growing.
const smallRequest = 1 << 9

// Host is the host's end of one plug-in, whose replies it does not trust.
type Host struct {
	// Call carries a request to the plug-in, and returns a copy of the reply.
	Call func(ctx context.Context, request []byte) ([]byte, error)
	// Memory is the most bytes that the plug-in has, and so the most that its outputs can take.
	Memory int64
}

// Ops asks a plug-in for its ops. Their functions call it in turn.
func (h Host) Ops(ctx context.Context) ([]custom.Op, error) {
	var described []description
	err := h.ask(ctx, describeRequest, 0, func(*codec) {}, func(c *codec) { list(c, &described, c.description) })
	if err != nil {
		return nil, err
	}
	ops := make([]custom.Op, len(described))
	for i, d := range described {
		ops[i] = d.Op
		ops[i].PyOp = d.flags&isPyOp != 0
		ops[i].Kernel = func(call *custom.Call) error { return h.kernel(i, &d.Op, call) }
		if d.flags&hasInfer != 0 {
			ops[i].Infer = func(m *custom.Meta) ([]custom.Type, error) { return h.infer(i, &d.Op, m) }
		}
		if d.flags&hasShard != 0 {
			ops[i].Shard = func(m *custom.Meta) (custom.Sharding, error) { return h.shard(i, &d.Op, m) }
		}
	}
	return ops, nil
}

func (h Host) infer(index int, o *custom.Op, m *custom.Meta) (types []custom.Type, err error) {
	err = h.ask(context.Background(), inferRequest, index,
		func(c *codec) { c.meta(o, m) },
		func(c *codec) { list(c, &types, c.tensorType) })
	if err != nil {
		return nil, err
	}
	return types, h.checkRoom(types)
}

// checkRoom refuses outputs that the plug-in could not fill, before the host makes room for them.
func (h Host) checkRoom(outputs []custom.Type) error {
	room := h.Memory
	for _, t := range outputs {
		if t.DType == tensor.Undefined || !t.Shape.Known() {
			continue
		}
		size, err := t.Shape.Bytes(t.DType)
		if room -= int64(size); err == nil && room < 0 {
			err = fmt.Errorf("with %v%v, its outputs are past the plug-in's memory cap of %d bytes", t.DType, t.Shape, h.Memory)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h Host) shard(index int, o *custom.Op, m *custom.Meta) (custom.Sharding, error) {
	s := custom.Sharding{Inputs: map[string][]string{}, Outputs: map[string][]string{}}
	err := h.ask(context.Background(), shardRequest, index,
		func(c *codec) { c.meta(o, m) },
		func(c *codec) { c.sharding(o, &s) })
	return s, err
}

func (h Host) kernel(index int, o *custom.Op, call *custom.Call) error {
	types := map[string][]custom.Type{}
	for name, tensors := range call.Outputs {
		for _, output := range tensors {
			types[name] = append(types[name], typeOf(output))
		}
	}
	return h.ask(call.Context, kernelRequest, index,
		func(c *codec) { c.kernelArguments(o, call, types) },
		func(c *codec) { slots(c, o.Outputs, call.Outputs, c.tensor) })
}

func (h Host) ask(ctx context.Context, kind, index int, write, read func(*codec)) error {
	request := &codec{data: make([]byte, 0, smallRequest)}
	request.int(&kind)
	request.int(&index)
	write(request)
	data, err := h.Call(ctx, request.data)
	if err != nil {
		return err
	}
	reply, failure := &codec{data: data, reading: true}, ""
	if reply.string(&failure); failure != "" {
		return fmt.Errorf("%.*s", maxFailure, failure)
	}
	if kind != kernelRequest && len(data) > maxMetaReply {
		return fmt.Errorf("the plug-in's reply has %d bytes, past the limit of %d", len(data), maxMetaReply)
	}
	if read(reply); reply.err != nil {
		return fmt.Errorf("cannot read the plug-in's reply: %w", reply.err)
	}
	return nil
}
