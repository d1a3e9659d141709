package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// tree returns the contents of all that lies below the working folder.
func tree(t *testing.T) map[string]string {
	contents := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		contents[path] = string(data)
		return err
	}))
	return contents
}

// enterWorkshop changes to a folder with the sample model as m and m.tar, its image as hello.png, and other models.
func enterWorkshop(t *testing.T) {
	dir := folderOf(t, map[string]string{"hello.png": contentsOf(t, sampleImage)})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "m"), os.DirFS(sampleModel)))
	t.Chdir(dir)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	require.NoError(t, w.AddFS(os.DirFS("m")))
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile("m.tar", archive.Bytes(), 0o666))
	succeed(t, "convert", "m", "old/a.pdmodel")
	require.NoError(t, os.Rename("old/a.pdmodel", "old/model"))
	require.NoError(t, os.Rename("old/a.pdiparams", "old/params"))
}

func requireRefused(t *testing.T, wantStatus int, message, line string) {
	t.Helper()
	before := tree(t)
	status, _, log := invoke(t, strings.Fields(line)...)
	require.Contains(t, log, message, line)
	require.Equal(t, wantStatus, status, line)
	require.Equal(t, before, tree(t), line)
}

func TestNoCommandWritesOverWhatItReads(t *testing.T) {
	enterWorkshop(t)
	require.NoError(t, os.Link("m/inputs.npz", "in0.npz"))
	require.NoError(t, os.WriteFile("in1.npz", []byte(contentsOf(t, "in0.npz")), 0o666))
	require.NoError(t, os.Link("m/inference.pdiparams", "linked.pdiparams"))
	require.NoError(t, os.Link("m/inference.pdiparams", "weights.png"))
	require.NoError(t, os.Symlink("m", "alias"))
	require.NoError(t, os.CopyFS("split", fstest.MapFS{"__model__": {}, "w": {Data: make([]byte, 20)}}))
	const run = "run m --inputs m/inputs.npz --output "
	for _, line := range []string{
		run + "m/inputs.npz", run + "in0.npz", run + "alias/../alias/inputs.npz",
		run + "m/inference.json", run + "alias/inference.pdiparams", run + "m/inference.yml", run + "in1.npz --plugin in1.npz",
		"run m.tar --inputs in0.npz --output m.tar", "run old --inputs in0.npz --output old/params", "run split --output split/w",
		"run m --ranks 2 --inputs in{rank}.npz --output in1.npz", "run m --ranks 2 --inputs in1.npz --output in{rank}.npz",
		"run m hello.png --draw weights.png", "run m hello.png --labels weights.png --draw weights.png",
		"ocr --det old --rec m hello.png --draw weights.png",
		"grad m m/inference.json", "grad m/inference.json alias/inference.json", "grad m linked.json", "convert m linked.json",
	} {
		requireRefused(t, wrongUsage, "which the command reads", line)
	}
	succeed(t, strings.Fields(run+"new/out.npz")...)
	succeed(t, strings.Fields(run+"new/out.npz")...)
	succeed(t, "convert", "m", "alias/inference.json", "--passes=fold,simplify,dce")
	succeed(t, "check", "m")
}

func TestASaveLeavesItsNeighboursAlone(t *testing.T) {
	enterWorkshop(t)
	succeed(t, "convert", "m", "upper/inference.PDMODEL")
	succeed(t, "convert", "m", "odd/net.pdmodel")
	require.NoError(t, os.Rename("odd/net.pdmodel", "odd/net.bin"))
	succeed(t, "convert", "m", "shared/a.json")
	require.NoError(t, os.Link("shared/a.json", "shared/b.json"))
	require.NoError(t, os.Symlink("a.pdiparams", "shared/b.pdiparams"))
	for _, out := range []string{"old/model.json", "upper/inference.json", "upper/inference.pdmodel", "odd/net.json", "shared/a.json", "m/inference.pir"} {
		if _, err := os.Stat(out); err != nil || out != "upper/inference.pdmodel" { // where case is ignored, that is no neighbour
			requireRefused(t, failed, "needs too", "convert m --passes fold,simplify,dce "+out)
		}
	}
	succeed(t, "convert", "old/model", "old/model.json")
	require.Equal(t, sampleText+"\n", succeed(t, "run", "old/model", "hello.png"))

	require.NoError(t, os.Remove("m/inference.pdiparams"))
	requireRefused(t, failed, "would take those in odd/net.pdiparams", "convert m odd/net.json")
}

func TestAConvertedModelTakesImages(t *testing.T) {
	enterWorkshop(t)
	for _, model := range []string{"m", "m.tar"} {
		out := "new/of " + model
		succeed(t, "convert", model, out+"/a.pdmodel")
		require.Equal(t, contentsOf(t, "m/inference.yml"), contentsOf(t, out+"/inference.yml"))
		require.Equal(t, sampleText+"\n", succeed(t, "run", out, "hello.png"))
	}

	require.NoError(t, os.WriteFile("old/inference.yml", []byte("Global: {}"), 0o666))
	succeed(t, "convert", "m", "old/second.json")
	require.Equal(t, "Global: {}", contentsOf(t, "old/inference.yml"))
	require.Equal(t, sampleText+"\n", succeed(t, "run", "old/second.json", "hello.png"))
}

func TestInfoDescribesAGraphWhoseWeightsAreAPointer(t *testing.T) {
	enterWorkshop(t)
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
	for _, weights := range []string{"m/inference.pdiparams", "old/params"} {
		want := decoded[infoReport](t, "info", filepath.Dir(weights))
		require.NoError(t, os.WriteFile(weights, []byte(pointer), 0o666))
		want.Weights, want.WeightsPointer = "", weights
		require.Equal(t, want, decoded[infoReport](t, "info", filepath.Dir(weights)))
		require.Contains(t, succeed(t, "info", filepath.Dir(weights)), weights+": this is a Git LFS pointer")
	}
	require.NoError(t, os.WriteFile("m/inference.json", []byte(pointer), 0o666))
	requireRefused(t, failed, "m/inference.json: this is a Git LFS pointer", "info m")
}

func TestCheckNamesAModelWithoutExpectedValues(t *testing.T) {
	enterWorkshop(t)
	require.NoError(t, os.Remove("m/expected.npz"))
	require.NoError(t, os.Remove("m/inputs.npz"))
	succeed(t, "convert", "m", "m/below/a.pir")
	require.Equal(t, []caseReport{{Case: "m", Status: loadedCase}, {Case: "m/below", Status: loadedCase}}, decoded[[]caseReport](t, "check", "m"))
}
