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
	hosts, lastTask, used := make([]driver.Buffer, len(buffers)), lastTasks(buffers, tasks), make([]bool, len(buffers))
	for id := range hosts {
		hosts[id] = driver.Buffer(id)
	}
	for i, t := range tasks {
		if overwriter, ok := t.device.(driver.Overwriter); ok {
			out, operands := overwriter.Overwrites()
			dying := slices.IndexFunc(operands, func(id driver.Buffer) bool {
				return lastTask[id] == i && buffers[id].storage == inArena && buffers[id].size == buffers[out].size
			})
			if dying >= 0 && !used[out] && buffers[out].storage == inArena {
				hosts[out] = hosts[operands[dying]]
			}
		}
		t.eachBuffer(func(id driver.Buffer) { used[id] = true })
	}
	return hosts
}
