package pluginabi

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/tensor"
)

// A guest keeps a few small calls. Go is slow in WebAssembly that can be interrupted, and reading a request
// would take most of such a call's time.
const (
	maxRecent      = 16
	maxRecentBytes = 1 << 16
)

// call is a kernel's arguments in a guest. Its inputs lie in the request and its outputs in the reply,
// so it serves again for a request in the same memory that differs only in its tensors' elements.
type call struct {
	custom.Call
	op             *custom.Op
	request, reply []byte
	// frame is all of the request but those elements.
	frame []stretch
	// outputs is what the kernel is given, and overwritten the inputs that those start as, in declared order.
	outputs, overwritten [][]*tensor.Tensor
}

// stretch is a copy of a part of a request.
type stretch struct {
	offset int
	data   []byte
}

// newCall reads the arguments of a request, and lays out the reply.
func newCall(o *custom.Op, request []byte, arguments *codec) (*call, error) {
	c := &call{op: o, request: request, Call: custom.Call{
		Attrs: custom.Attrs{}, Context: context.Background(),
		Inputs: map[string][]*tensor.Tensor{}, Outputs: map[string][]*tensor.Tensor{},
	}}
	types := map[string][]custom.Type{}
	if arguments.kernelArguments(o, &c.Call, types); arguments.err != nil {
		return nil, arguments.err
	}
	start := 0
	for _, elements := range append(arguments.elements, span{}) {
		c.frame = append(c.frame, stretch{start, bytes.Clone(request[start : len(request)-elements.start])})
		start = len(request) - elements.end
	}
	return c, c.layOutReply(types)
}

func (c *call) layOutReply(types map[string][]custom.Type) error {
	reply := newReply("")
	header := len(reply.data)
	slots(reply, c.op.Outputs, types, reply.zeros)
	views := &codec{data: reply.data[header:], reading: true}
	slots(views, c.op.Outputs, c.Outputs, views.tensor)
	c.reply, c.overwritten = reply.data, make([][]*tensor.Tensor, len(c.op.Outputs))
	for _, name := range c.op.Outputs {
		c.outputs = append(c.outputs, slices.Clone(c.Outputs[name]))
	}
	for input, output := range c.op.InPlace {
		c.overwritten[slices.Index(c.op.Outputs, output)] = c.Inputs[input]
	}
	return cmp.Or(reply.err, views.err)
}

func (c *call) serves(request []byte) bool {
	if len(request) != len(c.request) || &request[0] != &c.request[0] {
		return false
	}
	for _, part := range c.frame {
		if !bytes.HasPrefix(request[part.offset:], part.data) {
			return false
		}
	}
	return true
}

// recall takes out the call that serves a request, if there is one.
func (g *Guest) recall(request []byte) *call {
	for i, c := range g.recent {
		if c.serves(request) {
			g.recent = slices.Delete(g.recent, i, i+1)
			return c
		}
	}
	return nil
}

// run calls the kernel and returns the reply. It keeps the call if that is small, and the kernel has left it as it was.
func (g *Guest) run(c *call) ([]byte, error) {
	for i, items := range c.outputs {
		for j, output := range items {
			if c.overwritten[i] != nil {
				copy(output.Bytes(), c.overwritten[i][j].Bytes())
			} else {
				clear(output.Bytes())
			}
		}
	}
	if err := c.op.Kernel(&c.Call); err != nil {
		return nil, err
	}
	for i, name := range c.op.Outputs {
		if !slices.Equal(c.Outputs[name], c.outputs[i]) {
			reply := newReply("")
			slots(reply, c.op.Outputs, c.Outputs, reply.tensor)
			return reply.data, reply.err
		}
	}
	if len(c.request)+len(c.reply) <= maxRecentBytes {
		g.recent = append(g.recent[max(len(g.recent)+1-maxRecent, 0):], c)
	}
	return c.reply, nil
}
