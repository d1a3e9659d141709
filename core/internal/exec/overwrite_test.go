package exec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

// overwriting is a task that offers to put its result over its operand.
type overwriting struct {
	driver.Task
	out, operand driver.Buffer
}

func (o overwriting) Overwrites() (driver.Buffer, []driver.Buffer) {
	return o.out, []driver.Buffer{o.operand}
}

func TestResultsLieOverDyingOperandsAlone(t *testing.T) {
	const x, y, z, size = 1, 2, 3, 640
	step := func(out, operand driver.Buffer) task {
		return task{device: overwriting{out: out, operand: operand}, reads: []driver.Buffer{operand}, writes: []driver.Buffer{out}}
	}
	for name, c := range map[string]struct {
		spoil  func(p *plan)
		shared bool
	}{
		"dying":           {func(*plan) {}, true},
		"read again":      {func(p *plan) { p.tasks[2].reads = []driver.Buffer{x, y} }, false},
		"of another size": {func(p *plan) { p.buffers[x].size *= 2 }, false},
		"partly written":  {func(p *plan) { p.tasks[0].writes = []driver.Buffer{x, y} }, false},
		"not offered":     {func(p *plan) { p.tasks[1].device = nil }, false},
	} {
		p := &plan{
			buffers: []buffer{{storage: constant}, {size: size}, {size: size}, {size: size}},
			tasks:   []task{{writes: []driver.Buffer{x}}, step(y, x), step(z, y)},
		}
		c.spoil(p)
		arena := layOutOverwriting(p.buffers, p.tasks)
		require.Equal(t, c.shared, p.buffers[x].offset == p.buffers[y].offset, name)
		require.Equal(t, c.shared, arena == size, name)
		require.Equal(t, p.buffers[y].offset, p.buffers[z].offset, name)
	}
}
