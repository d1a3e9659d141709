package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheEmbeddedModelReads(t *testing.T) {
	picture, err := os.ReadFile("hello.png")
	require.NoError(t, err)
	text, err := read(t.Context(), bytes.NewReader(picture))
	require.NoError(t, err)
	require.Equal(t, "Hello from Paddle, in pure Go!", text)
}
