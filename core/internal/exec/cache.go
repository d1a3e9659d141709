package exec

import (
	"container/list"
	"encoding/binary"
	"sync"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// cachedSizes is about how many input sizes have their plans kept.
const cachedSizes = 64

// planCache keeps the plans that were used last, up to a total number of tasks.
type planCache struct {
	mu       sync.Mutex
	entries  map[string]*list.Element
	order    list.List // of *cached, most recent first
	weight   int
	capacity int
	lastID   uint64
}

type cached struct {
	key  string
	plan *plan
}

func newPlanCache(nodes int) *planCache {
	return &planCache{entries: map[string]*list.Element{}, capacity: cachedSizes * (nodes + 1)}
}

func (c *planCache) get(key []byte) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[string(key)]
	if element == nil {
		return nil
	}
	c.order.MoveToFront(element)
	return element.Value.(*cached).plan
}

// put numbers and keeps p. If another run has made the same plan meanwhile, it returns that one.
func (c *planCache) put(key string, p *plan) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.entries[key]; element != nil {
		return element.Value.(*cached).plan
	}
	c.lastID++
	p.id = c.lastID
	c.entries[key] = c.order.PushFront(&cached{key, p})
	c.weight += p.weight()
	for c.weight > c.capacity && c.order.Len() > cachedSizes {
		oldest := c.order.Remove(c.order.Back()).(*cached)
		delete(c.entries, oldest.key)
		c.weight -= oldest.plan.weight()
	}
	return p
}

func (p *plan) weight() int { return len(p.tasks) + 1 }

// appendOrigin starts a plan's key: the plan before it and the way taken from there. The new values' shapes follow.
func appendOrigin(key []byte, previous uint64, way int) []byte {
	return binary.AppendVarint(binary.AppendUvarint(key, previous), int64(way))
}

func appendShapes(key []byte, value op.Datum) []byte {
	key = binary.AppendUvarint(appendShape(key, value.Tensor), uint64(len(value.List)))
	for _, item := range value.List {
		key = appendShape(key, item)
	}
	return key
}

func appendShape(key []byte, t *tensor.Tensor) []byte {
	if t == nil {
		return append(key, byte(tensor.Undefined))
	}
	key = appendInts(append(key, byte(t.DType())), t.Shape())
	key = binary.AppendUvarint(key, uint64(len(t.LoD())))
	for _, level := range t.LoD() {
		key = appendInts(key, level)
	}
	return key
}

func appendInts(key []byte, ints []int) []byte {
	key = binary.AppendUvarint(key, uint64(len(ints)))
	for _, n := range ints {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}
