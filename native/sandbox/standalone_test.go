package sandbox

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/npzfile"
)

// A wasiRuntime runs the guest with one folder, as /work, and returns what it wrote to its standard error.
type wasiRuntime func(ctx context.Context, folder string, args ...string) (string, error)

func TestTheGuestRunsAloneUnderWazero(t *testing.T) {
	box := newSandbox(t, Config{}) // for its compiled code
	checkStandalone(t, func(ctx context.Context, folder string, args ...string) (string, error) {
		var stderr bytes.Buffer
		_, err := box.runtime.InstantiateModule(ctx, box.compiled, wazero.NewModuleConfig().WithName("").WithStderr(&stderr).
			WithArgs(append([]string{"pir"}, args...)...).WithFSConfig(wazero.NewFSConfig().WithDirMount(folder, "/work")))
		return stderr.String(), err
	})
}

func TestTheGuestRunsAloneUnderNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("install Node:", err)
	}
	checkStandalone(t, func(ctx context.Context, folder string, args ...string) (string, error) {
		args = append([]string{"--no-warnings", "testdata/wasi.mjs", folder, guestPath(t)}, args...)
		stderr, err := exec.CommandContext(ctx, "node", args...).CombinedOutput()
		return string(stderr), err
	})
}

func checkStandalone(t *testing.T, run wasiRuntime) {
	sample, err := filepath.Abs("../../examples/sample/reader")
	require.NoError(t, err)
	work := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(work, "model"), os.DirFS(sample)))

	stderr, err := run(t.Context(), work, "run", "/work/model", "/work/model/inputs.npz", "/work/out.npz")
	require.NoError(t, err, stderr)
	want, got := readNPZ(t, filepath.Join(sample, "expected.npz")), readNPZ(t, filepath.Join(work, "out.npz"))
	require.NoError(t, conformance.DefaultTolerance.Compare(got["0"], want["0"]))

	stderr, err = run(t.Context(), work, "run", sample, "/work/model/inputs.npz", "/work/out.npz")
	require.Error(t, err)
	require.Contains(t, stderr, sample, "a folder that it was not given")
}

func readNPZ(t *testing.T, path string) feeds {
	arrays, err := npzfile.Read(files.OS{}, path)
	require.NoError(t, err)
	return arrays
}
