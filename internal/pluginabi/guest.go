package pluginabi

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// Serve answers one request with the given ops. It may write to the request, and builds the reply in the memory of spare.
func Serve(ops []custom.Op, request, spare []byte) []byte {
	reply, failure := &codec{data: spare[:0]}, ""
	reply.string(&failure)
	if err := cmp.Or(answer(ops, &codec{data: request, reading: true}, reply), reply.err); err != nil {
		reply, failure = &codec{data: spare[:0]}, cmp.Or(err.Error(), "it failed")
		reply.string(&failure)
	}
	return reply.data
}

func answer(ops []custom.Op, request, reply *codec) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the plug-in panicked: %v", cause)
		}
	}()
	var kind, index int
	request.int(&kind)
	request.int(&index)
	switch kind {
	case describeRequest:
		described := describe(ops)
		list(reply, &described, reply.description)
		return nil
	case inferRequest:
		return answerInfer(&ops[index], request, reply)
	case kernelRequest:
		return answerKernel(&ops[index], request, reply)
	case shardRequest:
		return answerShard(&ops[index], request, reply)
	}
	return fmt.Errorf("the plug-in knows no request %d", kind)
}

func describe(ops []custom.Op) []description {
	described := make([]description, len(ops))
	for i, o := range ops {
		described[i].Op = o
		if o.Infer != nil {
			described[i].flags |= hasInfer
		}
		if o.Shard != nil {
			described[i].flags |= hasShard
		}
		if o.PyOp {
			described[i].flags |= isPyOp
		}
	}
	return described
}

func readMeta(o *custom.Op, request *codec) (*custom.Meta, error) {
	m := &custom.Meta{Attrs: custom.Attrs{}, Inputs: map[string][]custom.Type{}}
	request.meta(o, m)
	return m, request.err
}

func answerInfer(o *custom.Op, request, reply *codec) error {
	m, err := readMeta(o, request)
	if err != nil {
		return err
	}
	types, err := o.Infer(m)
	list(reply, &types, reply.tensorType)
	return err
}

func answerShard(o *custom.Op, request, reply *codec) error {
	m, err := readMeta(o, request)
	if err != nil {
		return err
	}
	s, err := o.Shard(m)
	reply.sharding(o, &s)
	return err
}

func answerKernel(o *custom.Op, request, reply *codec) error {
	call := &custom.Call{
		Attrs: custom.Attrs{}, Context: context.Background(),
		Inputs: map[string][]*tensor.Tensor{}, Outputs: map[string][]*tensor.Tensor{},
	}
	types := map[string][]custom.Type{}
	if request.kernelArguments(o, call, types); request.err != nil {
		return request.err
	}
	for _, output := range o.Outputs {
		call.Outputs[output] = nil
		for _, t := range types[output] {
			call.Outputs[output] = append(call.Outputs[output], tensor.Must(tensor.Zeros(t.DType, t.Shape...)))
		}
	}
	for input, output := range o.InPlace {
		for i, original := range call.Inputs[input] {
			copy(call.Outputs[output][i].Bytes(), original.Bytes())
		}
	}
	if err := o.Kernel(call); err != nil {
		return err
	}
	slots(reply, o.Outputs, call.Outputs, reply.tensor)
	return nil
}
