package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConvertWritesONNXAndItsExternalData(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new", "model.ONNX")
	succeed(t, "convert", sampleModel, out, "--opset=13", "--external-data")
	assert.FileExists(t, out)
	assert.FileExists(t, out+".data")
}

func TestConvertToONNXLeavesNoFileAfterARefusal(t *testing.T) {
	dir := t.TempDir()
	status, _, log := invoke(t, "convert", writeProgram(t, `%out = "lgamma"(%x)`), filepath.Join(dir, "model.onnx"))
	assert.Equal(t, failed, status)
	assert.Contains(t, log, "pd_op.lgamma")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestONNXFlagsAreChecked(t *testing.T) {
	for want, args := range map[string][]string{
		"want 13 to 21": {"model.onnx", "--opset=12"},
		"ends in .onnx": {"model.json", "--opset=13"},
		".pir or .onnx": {"model.txt", "--opset=13"},
	} {
		status, _, log := invoke(t, "convert", sampleModel, filepath.Join(t.TempDir(), args[0]), args[1])
		assert.Equal(t, wrongUsage, status)
		assert.Contains(t, log, want)
	}
}
