package memory

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestBlocksAreAlignedZerosOfTheirOwn(t *testing.T) {
	var store Store
	for _, allocate := range []func(int) []byte{Aligned, Lasting, store.Take} {
		for _, size := range []int{1, 100, 3 << 19, 7, 1 << 20, 5 << 20, 65} {
			block := allocate(size)
			require.Zero(t, uintptr(unsafe.Pointer(&block[0]))%CacheLine)
			require.Equal(t, size, cap(block))
			require.Equal(t, size, bytes.Count(block, []byte{0}))
			copy(block, bytes.Repeat([]byte{1}, size))
		}
	}
}

func TestUnclearedBlocksAreAlignedAndApart(t *testing.T) {
	var blocks [][]byte
	for i, size := range []int{1, 63, 64, 65, 1 << 20} {
		block := Uncleared(size)
		require.Zero(t, uintptr(unsafe.Pointer(&block[0]))%CacheLine)
		require.Equal(t, size, cap(block))
		copy(block, bytes.Repeat([]byte{byte(i)}, size))
		blocks = append(blocks, block)
	}
	for i, block := range blocks {
		require.Equal(t, len(block), bytes.Count(block, []byte{byte(i)}))
	}
}
