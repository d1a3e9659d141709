package memory

import (
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/pir/pir/internal/files"
)

// installed returns the machine's memory and swap, or the limit of the process's container if that is lower.
func installed() int {
	size := math.MaxInt
	if info := new(unix.Sysinfo_t); unix.Sysinfo(info) == nil {
		size = int(info.Totalram+info.Totalswap) * int(info.Unit)
	}
	return min(size, groupLimit(func(name string) string {
		text, _ := fs.ReadFile(files.OS{}, name) // a file that is not there sets no limit
		return string(text)
	}))
}

// groupLimit returns the lowest limit of the process's control group and of those above it, in either version.
func groupLimit(read func(file string) string) int {
	lowest := math.MaxInt
	for line := range strings.Lines(read("/proc/self/cgroup")) {
		root, file := "/sys/fs/cgroup", "memory.max"
		group, found := strings.CutPrefix(line, "0::")
		if !found {
			root, file = "/sys/fs/cgroup/memory", "memory.limit_in_bytes"
			_, group, found = strings.Cut(line, ":memory:")
		}
		for dir := path.Join(root, strings.TrimSpace(group)); found && strings.HasPrefix(dir, root); dir = path.Dir(dir) {
			if limit, err := strconv.Atoi(strings.TrimSpace(read(path.Join(dir, file)))); err == nil {
				lowest = min(lowest, limit)
			}
		}
	}
	return lowest
}

// canMap asks the system, which knows of ulimit and of how far it overcommits.
func canMap(size int) bool {
	block, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	return err == nil && unix.Munmap(block) == nil
}
