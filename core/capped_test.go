//go:build linux && !race

package core_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const (
	// childVariable holds the name of the test that a process was started for.
	childVariable = "PIR_CAPPED_TEST"
	// memoryCap is how much a child may map beyond what it starts with.
	memoryCap = 400 << 20
)

// child returns the command that runs the test again in a process of its own, where [capped] is true.
func child(t *testing.T, flags ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], append(flags, "-test.run=^"+t.Name()+"$")...)
	command.Env = append(os.Environ(), childVariable+"="+t.Name(), "GOMAXPROCS=2")
	return command
}

// capped reports whether this process is the test's child, and if so caps its memory, as ulimit -v does.
func capped(t *testing.T) bool {
	if os.Getenv(childVariable) != t.Name() {
		return false
	}
	sizes, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(sizes), &pages)
	require.NoError(t, err)
	limit := pages*uint64(os.Getpagesize()) + memoryCap
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}))
	return true
}
