package memory

import (
	"math"
	"runtime"
	"runtime/metrics"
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

func TestACheckDoesNotStopTheWorld(t *testing.T) {
	pauses := func() []uint64 {
		sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
		metrics.Read(sample)
		return sample[0].Value.Float64Histogram().Counts
	}
	before := pauses()
	require.NoError(t, Check(checkEvery))
	assert.Equal(t, before, pauses())
}

func TestTheHeapIsMeasured(t *testing.T) {
	block := MustAllocate(checkEvery)
	assert.GreaterOrEqual(t, heapBytes("objects"), checkEvery)
	runtime.KeepAlive(block)
	runtime.GC()
	assert.GreaterOrEqual(t, heapBytes("free")+heapBytes("released"), checkEvery)
}
