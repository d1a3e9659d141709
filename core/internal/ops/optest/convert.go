package optest

import (
	"bytes"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
)

// Convert saves a program without weights in the format of an extension, loads it again, and returns what its
// value %out has become. The error is that of saving.
func Convert(t *testing.T, extension, text string) (*ir.Value, error) {
	t.Helper()
	program, err := ir.Parse(text+"\n"+`%fetched = "fetch"(%out) {name:"out",col:0}`, ops.Registry())
	require.NoError(t, err)
	name := "model" + extension
	files, err := format.Encode(program, ops.Registry(), name)
	if err != nil {
		return nil, err
	}
	var graph bytes.Buffer
	require.NoError(t, files[0].Write(&graph))
	model, err := format.Load(fstest.MapFS{name: {Data: graph.Bytes()}}, name, ops.Registry())
	require.NoError(t, err)
	return model.Program.Body.Last().Operand(0), nil
}
