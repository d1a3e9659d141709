package exec

import (
	"slices"

	"github.com/pir/pir/internal/driver"
)

// layOutOverwriting is like layOut, but a result lies over an operand that dies in its task, where the task allows.
// That saves memory, and the result is written to lines that are already in the cache.
func layOutOverwriting(buffers []buffer, tasks []task) int {
	hosts := findHosts(buffers, tasks)
	size := layOut(buffers, renumbered(tasks, func(id driver.Buffer) driver.Buffer { return hosts[id] }))
	for id, host := range hosts {
		buffers[id].offset = buffers[host].offset
	}
	return size
}

// findHosts returns, for each buffer, the first buffer in its memory: most often itself.
func findHosts(buffers []buffer, tasks []task) []driver.Buffer {
	hosts := make([]driver.Buffer, len(buffers))
	for id := range hosts {
		hosts[id] = driver.Buffer(id)
	}
	eachOverwrite(buffers, tasks, func(out, operand driver.Buffer) bool {
		if buffers[out].storage != inArena || buffers[operand].storage != inArena {
			return false
		}
		hosts[out] = hosts[operand]
		return true
	})
	return hosts
}

// eachOverwrite offers each new result with the dying operands that it may lie over, until one is taken.
func eachOverwrite(buffers []buffer, tasks []task, take func(out, operand driver.Buffer) bool) {
	lastTask, used := lastTasks(buffers, tasks), make([]bool, len(buffers))
	for i, t := range tasks {
		if overwriter, ok := t.device.(driver.Overwriter); ok {
			out, operands := overwriter.Overwrites()
			for _, id := range operands {
				if !used[out] && lastTask[id] == i && buffers[id].size == buffers[out].size && take(out, id) {
					break
				}
			}
		}
		t.eachBuffer(func(id driver.Buffer) { used[id] = true })
	}
}

// spentImports marks the buffers of the values that come in, and die in the plan.
func (p *plan) spentImports() []bool {
	spent := make([]bool, len(p.buffers))
	for _, in := range p.imports {
		if _, dies := slices.BinarySearch(p.dead, in.register); dies {
			for _, id := range in.buffers {
				spent[id] = p.buffers[id].storage == imported
			}
		}
	}
	for _, out := range p.exports {
		for _, id := range out.buffers {
			spent[id] = false
		}
	}
	return spent
}

// overwriteImports lets a result that leaves the plan lie over an operand that came in, and dies in its task.
// That is how a loop updates its state in place.
func (p *plan) overwriteImports() {
	spent := p.spentImports()
	eachOverwrite(p.buffers, p.tasks, func(out, operand driver.Buffer) bool {
		result := &p.buffers[out]
		if !spent[operand] || result.storage != exported || result.fetched {
			return false
		}
		result.over, p.overwrites = operand, append(p.overwrites, out)
		return true
	})
}
