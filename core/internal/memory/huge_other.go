//go:build !linux

package memory

// hugePage is zero where a program cannot ask for huge pages.
const hugePage = 0

func adviseHuge([]byte) {}
