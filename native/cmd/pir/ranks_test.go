package main

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/testenv"
)

const collectiveCases = "../../../internal/conformance/testdata/collective.zip"

// unpackCase returns a folder with one of the collective cases.
func unpackCase(t *testing.T, name string) string {
	archive, err := zip.OpenReader(collectiveCases)
	require.NoError(t, err)
	defer archive.Close() //nolint:errcheck // it is only read
	files, err := fs.Sub(archive, name)
	require.NoError(t, err)
	dir := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}

func TestCheckOnRanks(t *testing.T) {
	require.Contains(t, succeed(t, "check", collectiveCases), "91 passed, 0 failed\n")
	require.Contains(t, succeed(t, "check", "--ranks=3", collectiveCases), "70 passed, 0 failed, 21 for more ranks\n")
	require.Contains(t, succeed(t, "check", "--ranks=2", sampleModel), "1 passed, 0 failed\n")
}

func TestCheckJudgesEachRank(t *testing.T) {
	dir := unpackCase(t, "legacy_r2_chain")
	require.NoError(t, os.Rename(saveArray(t, "0", tensor.Vector[float32](1)), filepath.Join(dir, "expected.1.npz")))
	status, out, _ := invoke(t, "check", "--ranks=2", dir)
	require.Equal(t, failed, status)
	require.Contains(t, out, "rank 1: output 0: got float32[2, 5], want float32[1]")
}

func TestRunOnRanksWritesWhatCheckAccepts(t *testing.T) {
	dir := unpackCase(t, "legacy_r3_chain")
	for id := range 3 {
		require.NoError(t, os.Remove(filepath.Join(dir, fmt.Sprintf("expected.%d.npz", id))))
	}
	out := succeed(t, "run", dir, "--ranks=3", "--inputs", dir+"/inputs.{rank}.npz", "--output", dir+"/expected.{rank}.npz")
	require.Contains(t, out, "\nrank 2: ")
	require.FileExists(t, dir+"/expected.2.npz")
	require.Contains(t, succeed(t, "check", dir, "--rtol=0", "--atol=0"), "1 passed")
}

func TestEachRankDrawsItsOwnImage(t *testing.T) {
	dir := t.TempDir()
	succeed(t, "run", sampleModel, sampleImage, "--ranks=2", "--draw", filepath.Join(dir, "{rank}.png"))
	require.FileExists(t, filepath.Join(dir, "0.png"))
	require.FileExists(t, filepath.Join(dir, "1.png"))
}

func TestRingsReachTheOps(t *testing.T) {
	dir := unpackCase(t, "pir_r2_broadcast_root0_f32")
	broadcast := func(flags ...string) string {
		return succeed(t, append([]string{"run", dir, "--ranks=2", "--json", "--inputs", dir + "/inputs.{rank}.npz"}, flags...)...)
	}
	require.True(t, strings.HasPrefix(broadcast(), `{"rank":0,"result":[{"name":`))
	require.Equal(t, broadcast(), broadcast("--ring", "0=0,1"))
	require.NotEqual(t, broadcast(), broadcast("--ring", "0=1,0"))
}

func TestRanksRefuse(t *testing.T) {
	dir := unpackCase(t, "legacy_r2_chain")
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"run", failed, "it needs other ranks"},
		{"run --ranks=3", failed, "nranks is 2, and ring 0 has 3 ranks"},
		{"run --ranks=0", wrongUsage, "want a whole number from 1"},
		{"run --ranks=1025", wrongUsage, "--ranks is 1025, want 1 to 1024"},
		{"run --ranks=2 --mpi", wrongUsage, "can't be used together"},
		{"run --ranks=2 --ring=1", wrongUsage, "as in 1=0,2"},
		{"run --ring=0=1", wrongUsage, "--ring needs --ranks or --mpi"},
		{"run --ranks=2 --sandbox", wrongUsage, "do not go with --sandbox"},
		{"check --ranks=1", failed, "every case needs more ranks"},
	} {
		args := append(strings.Fields(c.args), dir)
		if args[0] == "run" {
			args = append(args, "--inputs", dir+"/inputs.0.npz")
		}
		status, _, log := invoke(t, args...)
		require.Equal(t, c.status, status, c.args)
		require.Contains(t, log, c.want)
	}
}

func TestCheckUnderMPI(t *testing.T) {
	if os.Getenv("OMPI_COMM_WORLD_RANK") != "" { // this is the test again, as one of the ranks
		fmt.Print(succeed(t, "check", "--mpi", collectiveCases))
		return
	}
	out, err := testenv.MPIRun(t, 4, testenv.SharedMemory, os.Args[0], "-test.run=^TestCheckUnderMPI$").CombinedOutput()
	require.NoError(t, err, string(out))
	require.Equal(t, 1, strings.Count(string(out), "91 passed, 0 failed\n"), string(out))
}
