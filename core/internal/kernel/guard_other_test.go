//go:build !linux

package kernel

import (
	"slices"
	"testing"
)

// guarded returns a copy of values. Only on Linux does a guard page follow it.
func guarded(_ *testing.T, values []float32) []float32 { return slices.Clip(slices.Clone(values)) }
