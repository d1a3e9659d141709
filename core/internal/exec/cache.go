package exec

import (
	"container/list"
	"sync"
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

// put keeps p. If another run has made the same plan meanwhile, it returns that one.
func (c *planCache) put(key string, p *plan) *plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.entries[key]; element != nil {
		return element.Value.(*cached).plan
	}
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
