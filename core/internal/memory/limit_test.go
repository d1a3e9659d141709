package memory

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImpossibleSizesAreRefused(t *testing.T) {
	for _, size := range []int{-1, 1 << 60, math.MaxInt} {
		_, err := Allocate(size)
		require.ErrorIs(t, err, ErrExhausted, size)
	}
	assert.NoError(t, Check(checkEvery))
}

func TestARefusalIsToldFromOtherPanics(t *testing.T) {
	recovered := func(f func()) (cause any) {
		defer func() { cause = recover() }()
		f()
		return nil
	}
	require.ErrorIs(t, Exhausted(recovered(func() { Make[int64](1 << 61) })), ErrExhausted, "though the bytes overflow to zero")
	assert.NoError(t, Exhausted(recovered(func() { panic("another") })))
}
