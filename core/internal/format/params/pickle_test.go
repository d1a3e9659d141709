package params_test

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/tensor"
)

// pickled is what Python writes for {"w": float32([[1, 2], [3, 4]]), "n": int64([7]), "names": {"a": "w"}}.
const pickled = "80049500010000000000007d94288c0177948c166e756d70792e5f636f72652e6d756c74696172726179948c0c5f7265636f6e7374727563749493948c056e756d7079948c07" +
	"6e6461727261799493944b0085944301629487945294284b014b024b02869468058c0564747970659493948c02663494898887945294284b038c013c944e4e4e4affffffff4a" +
	"ffffffff4b007494628943100000803f000000400000404000008040947494628c016e94680468074b008594680987945294284b014b018594680e8c02693894898887945294" +
	"284b0368124e4e4e4affffffff4affffffff4b007494628943080700000000000000947494628c056e616d6573947d948c016194680173752e"

func TestACheckpointIsReadAsData(t *testing.T) {
	data, err := hex.DecodeString(pickled)
	require.NoError(t, err)
	arrays, err := params.ReadCheckpoint(data)
	require.NoError(t, err)
	require.Len(t, arrays, 2)
	assert.Equal(t, tensor.Shape{2, 2}, arrays["w"].Shape())
	assert.Equal(t, []float32{1, 2, 3, 4}, tensor.Values[float32](arrays["w"]))
	assert.Equal(t, []int{7}, arrays["n"].Ints())

	for i := range data {
		_, err := params.ReadCheckpoint(data[:i])
		require.Error(t, err, "cut off at %d", i)
		for _, spoiled := range []byte{0, 0xff, '(', 'b', 'R', 'u', 'h'} {
			damaged := slices.Clone(data)
			damaged[i] = spoiled
			require.NotPanics(t, func() { _, _ = params.ReadCheckpoint(damaged) })
		}
	}
}
