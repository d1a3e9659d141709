// Package modeltest finds real models for tests, and saves and loads models in memory.
package modeltest

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
)

// Reloaded returns a model as it loads after being saved under a file name.
func Reloaded(t *testing.T, model *core.Model, name string) *core.Model {
	files, err := core.Encode(model, name)
	require.NoError(t, err, name)
	folder := fstest.MapFS{}
	for name, data := range files {
		folder[name] = &fstest.MapFile{Data: data}
	}
	loaded, err := core.LoadFS(folder, name)
	require.NoError(t, err, name)
	return loaded
}
