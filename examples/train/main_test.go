package main

import (
	"io"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSavedNetworkFitsTheCurve(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sine.json")
	require.NoError(t, run(t.Context(), path, io.Discard))
	for _, x := range []float64{-2, 0, 1} {
		y, err := predict(t.Context(), path, float32(x))
		require.NoError(t, err)
		require.InDelta(t, math.Sin(x), y, 0.05)
	}
}
