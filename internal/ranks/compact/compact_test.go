package compact_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/ranks/compact"
)

type message struct {
	Kind          uint8
	Done          bool
	Names         []string
	Shapes        map[int][]int
	Next, Nothing *message
}

var sample = message{
	Kind: 200, Done: true, Names: []string{"", "w\x00é"}, Shapes: map[int][]int{-1: {-1, 1 << 30}, 7: nil},
	Next: &message{Names: []string{"inner"}},
}

func TestRoundTrip(t *testing.T) {
	var got message
	require.NoError(t, compact.Unmarshal(compact.Marshal(sample), &got))
	assert.Equal(t, sample, got)
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	data := compact.Marshal(sample)
	for size := range data {
		require.Error(t, compact.Unmarshal(data[:size], new(message)), "the first %d bytes", size)
	}
	require.Error(t, compact.Unmarshal(append(data, 0), new(message)))
	require.Error(t, compact.Unmarshal(data, new(struct{ Kind int })))
	require.Error(t, compact.Unmarshal(compact.Marshal(1<<30), new([]int)))
}
