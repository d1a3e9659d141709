package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheEmbeddedModelReads(t *testing.T) {
	img, err := os.ReadFile("hello.png")
	require.NoError(t, err)
	text, err := read(t.Context(), bytes.NewReader(img))
	require.NoError(t, err)
	require.Equal(t, "Hello from Paddle, in pure Go!", text)
}
