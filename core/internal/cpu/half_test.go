package cpu

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
)

func TestHalfConversionsHaveTheBitsOfAs(t *testing.T) {
	for dtypes, convert := range halfConversions {
		// Every 16-bit pattern, and below it those on which rounding turns.
		var data []byte
		for high := range 1 << 16 {
			if dtypes[0] != tensor.Float32 {
				data = append(data, byte(high), byte(high>>8))
				continue
			}
			for _, low := range []int{0, 1, 0x0fff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001, 0xefff, 0xf000} {
				data = append(data, byte(low), byte(low>>8), byte(high), byte(high>>8))
			}
		}
		x := tensor.Must(tensor.FromBytes(dtypes[0], data, len(data)/dtypes[0].Size()))
		out := tensor.Must(tensor.Zeros(dtypes[1], x.Len()))
		convert(out.Bytes(), x.Bytes())
		require.True(t, bytes.Equal(x.As(dtypes[1]).Bytes(), out.Bytes()), dtypes)
	}
}
