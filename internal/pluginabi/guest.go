package pluginabi

import (
	"cmp"
	"fmt"

	"github.com/pir/pir/core/custom"
)

// Guest is the plug-in's end. It serves one request at a time.
type Guest struct {
	Ops []custom.Op

	// recent has the latest small calls, oldest first.
	recent []*call
}

// Serve answers a request, to which it may write. The reply is valid until the next one.
func (g *Guest) Serve(request []byte) []byte {
	reply, err := g.answer(request)
	if err != nil {
		return newReply(cmp.Or(err.Error(), "it failed")).data
	}
	return reply
}

func newReply(failure string) *codec {
	reply := &codec{}
	reply.string(&failure)
	return reply
}

func (g *Guest) answer(data []byte) (_ []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the plug-in panicked: %v", cause)
		}
	}()
	if c := g.recall(data); c != nil {
		return g.run(c)
	}
	request, reply := &codec{data: data, reading: true}, newReply("")
	var kind, index int
	request.int(&kind)
	request.int(&index)
	switch kind {
	case describeRequest:
		described := describe(g.Ops)
		list(reply, &described, reply.description)
	case inferRequest:
		err = answerInfer(&g.Ops[index], request, reply)
	case shardRequest:
		err = answerShard(&g.Ops[index], request, reply)
	case kernelRequest:
		c, err := newCall(&g.Ops[index], data, request)
		if err != nil {
			return nil, err
		}
		return g.run(c)
	default:
		err = fmt.Errorf("the plug-in knows no request %d", kind)
	}
	return reply.data, cmp.Or(err, reply.err)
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
