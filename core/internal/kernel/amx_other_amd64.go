//go:build !linux

package kernel

func matricesPermitted() bool { return false }
