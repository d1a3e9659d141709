// Package pluginabi holds both ends of the plug-in ABI that docs/custom-ops.md specifies.
package pluginabi

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/custom"
)

// Version changes whenever a host could misread a plug-in. A host must then go on taking the earlier ones.
const Version = 1

// The kinds of request.
const (
	describeRequest = iota
	inferRequest
	kernelRequest
	shardRequest
)

// The flags of an op.
const (
	hasInfer = 1 << iota
	isPyOp
	hasShard

	knownFlags = hasInfer | isPyOp | hasShard
)

// description is a declaration as it crosses: flags stand for its functions.
type description struct {
	custom.Op
	flags int
}

func (c *codec) description(d *description) {
	c.string(&d.Name)
	list(c, &d.Inputs, c.string)
	list(c, &d.Outputs, c.string)
	list(c, &d.Attrs, c.string)
	var pairs [][2]string
	for _, input := range slices.Sorted(maps.Keys(d.InPlace)) {
		pairs = append(pairs, [2]string{input, d.InPlace[input]})
	}
	list(c, &pairs, func(pair *[2]string) { c.string(&pair[0]); c.string(&pair[1]) })
	d.InPlace = map[string]string{}
	for _, pair := range pairs {
		d.InPlace[pair[0]] = pair[1]
	}
	if c.int(&d.flags); d.flags&^knownFlags != 0 {
		c.fail(fmt.Errorf("the op %s has the flags %#x, of which only %#x are known", d.Name, d.flags, knownFlags))
	}
}

func (c *codec) meta(o *custom.Op, m *custom.Meta) {
	c.attrs(o.Attrs, m.Attrs)
	slots(c, o.Inputs, m.Inputs, c.tensorType)
}

func (c *codec) sharding(o *custom.Op, s *custom.Sharding) {
	slots(c, o.Inputs, s.Inputs, c.string)
	slots(c, o.Outputs, s.Outputs, c.string)
}

func (c *codec) kernelArguments(o *custom.Op, call *custom.Call, outputs map[string][]custom.Type) {
	c.attrs(o.Attrs, call.Attrs)
	slots(c, o.Inputs, call.Inputs, c.tensor)
	slots(c, o.Outputs, outputs, c.tensorType)
}
