package memory

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGroupLimit(t *testing.T) {
	for want, files := range map[int]map[string]string{
		math.MaxInt: {"/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/memory.max": "max\n"},
		100:         {"/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/memory.max": "100\n"},
		200:         {"/proc/self/cgroup": "0::/a/b\n", "/sys/fs/cgroup/a/memory.max": "200\n", "/sys/fs/cgroup/a/b/memory.max": "900\n"},
		300:         {"/proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1f\n", "/sys/fs/cgroup/memory/memory.limit_in_bytes": "300\n"},
	} {
		assert.Equal(t, want, groupLimit(func(file string) string { return files[file] }))
	}
}
