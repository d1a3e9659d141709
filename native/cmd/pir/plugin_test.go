package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/testenv"
)

func TestPluginFlag(t *testing.T) {
	const suite = "../../../internal/conformance/"
	path := filepath.Join(t.TempDir(), "ops.wasm")
	require.NoError(t, os.WriteFile(path, testenv.BuildPlugin(t, suite+"customops/guest"), 0o600))
	status, report, _ := invoke(t, "check", suite+"testdata/custom.zip")
	require.Equal(t, failed, status)
	require.Contains(t, report, "custom_op.my_relu (unknown op); a custom op must be declared, or come from a plug-in")
	succeed(t, "check", suite+"testdata/custom.zip", "--plugin", path)

	status, _, log := invoke(t, "info", sampleModel, "--plugin", sampleInputs)
	require.Equal(t, failed, status)
	require.Contains(t, log, "inputs.npz: cannot compile the plug-in")
	status, _, log = invoke(t, "run", sampleModel, "--inputs", sampleInputs, "--sandbox", "--plugin", path)
	require.Equal(t, wrongUsage, status)
	require.Contains(t, log, "cannot call out to another module")
}
