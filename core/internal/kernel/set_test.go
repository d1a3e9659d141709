package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// forEachSet runs a test for every instruction set that this processor has.
func forEachSet(t *testing.T, test func(t *testing.T, set Set)) {
	t.Helper()
	for _, set := range Available() {
		t.Run(set.String(), func(t *testing.T) { test(t, set) })
	}
}

func TestChoose(t *testing.T) {
	t.Setenv("PIR_CPU", "portable")
	set, err := Choose()
	require.NoError(t, err)
	require.Equal(t, Portable, set)

	t.Setenv("PIR_CPU", "mmx")
	_, err = Choose()
	require.ErrorContains(t, err, `PIR_CPU is "mmx"`)
}
