//go:build linux || darwin

package files_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
)

// saves holds the ways to save a version of something in a folder. Each file of it tells the version.
var saves = map[string]func(dir string, version int) error{
	"model": saveModel,
	"model without links": func(dir string, version int) error {
		files.ForbidLinks()
		return saveModel(dir, version)
	},
	"table": func(dir string, version int) error {
		return tableOf(version).Save(filepath.Join(dir, "table.pdiparams"))
	},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saveModel(dir string, version int) error {
	model := must(core.NewModel())
	model.Program = must(ir.Parse(fmt.Sprintf(`
		%%w = "builtin.parameter"() {parameter_name:"w"} -> tensor<1xf32>
		"fetch"(%%w) {name:"%d", col:0}`, version), model.Registry))
	model.Params["w"] = tensor.Vector(float32(version))
	return core.SaveWithSettings(model, filepath.Join(dir, "model.json"), "inference.yml", []byte(strconv.Itoa(version)))
}

// modelVersion returns 0 if there is no graph file. It fails unless the files that Paddle would open are of one version.
func modelVersion(t *testing.T, dir string) int {
	if _, err := os.Stat(filepath.Join(dir, "model.json")); err != nil {
		return 0
	}
	model := must(core.Load(dir))
	version := model.Params["w"].Ints()[0]
	require.Equal(t, filepath.Join(dir, "model.pdiparams"), model.WeightsFile)
	require.Equal(t, strconv.Itoa(version), model.Outputs()[0].Name)
	settings, err := os.ReadFile(filepath.Join(dir, "model.json.yml"))
	if err != nil {
		settings = must(os.ReadFile(filepath.Join(dir, "inference.yml")))
	}
	require.Equal(t, strconv.Itoa(version), string(settings))
	return version
}

func tableOf(version int) *table.Table {
	return must(table.Dense(map[string]*tensor.Tensor{"w": tensor.Vector(float32(version))}, table.Adam{Rate: 1}))
}

// TestMain lets the binary be the process that is killed: kill-at STEP KIND DIR VERSION.
func TestMain(m *testing.M) {
	if len(os.Args) != 6 || os.Args[1] != "kill-at" {
		os.Exit(m.Run())
	}
	left := must(strconv.Atoi(os.Args[2]))
	files.AfterStep(func() {
		if left--; left == 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	})
	must(0, saves[os.Args[3]](os.Args[4], must(strconv.Atoi(os.Args[5]))))
}

func killedAt(t *testing.T, step int, kind, dir string, version int) bool {
	command := exec.Command(must(os.Executable()), "kill-at", strconv.Itoa(step), kind, dir, strconv.Itoa(version))
	output, err := command.CombinedOutput()
	require.Empty(t, string(output))
	if err != nil {
		require.EqualError(t, err, "signal: killed")
	}
	return err != nil
}

// killEverywhere kills a save of version 2 after each of its steps, and returns the versions that were left.
func killEverywhere(t *testing.T, kind string, prepare func(dir string), version func(*testing.T, string) int) map[int]bool {
	left := map[int]bool{}
	for step := 1; ; step++ {
		dir := t.TempDir()
		prepare(dir)
		if !killedAt(t, step, kind, dir, 2) {
			require.Equal(t, 2, version(t, dir))
			return left
		}
		found := version(t, dir)
		left[found] = true

		killedAt(t, 1+step%9, kind, dir, 3) // while it clears up after the first
		if again := version(t, dir); found != 0 && kind != "model without links" {
			require.Contains(t, []int{found, 3}, again)
		}
		require.False(t, killedAt(t, 0, kind, dir, 4))
		require.Equal(t, 4, version(t, dir))
		for _, entry := range must(os.ReadDir(dir)) {
			require.True(t, entry.Type().IsRegular(), "%s is left after step %d", entry.Name(), step)
		}
	}
}

func TestAKilledSaveLeavesAWholeModel(t *testing.T) {
	plain := func(dir string) { require.NoError(t, saveModel(dir, 1)) }
	linked := func(dir string) { // as in a Hugging Face cache
		blobs := t.TempDir()
		plain(blobs)
		for _, entry := range must(os.ReadDir(blobs)) {
			require.NoError(t, os.Symlink(must(filepath.Rel(dir, filepath.Join(blobs, entry.Name()))), filepath.Join(dir, entry.Name())))
		}
		t.Cleanup(func() { require.Equal(t, 1, modelVersion(t, blobs)) })
	}
	require.Equal(t, map[int]bool{1: true, 2: true}, killEverywhere(t, "model", plain, modelVersion))
	require.Equal(t, map[int]bool{1: true, 2: true}, killEverywhere(t, "model", linked, modelVersion))
	require.Equal(t, map[int]bool{0: true, 2: true}, killEverywhere(t, "model", func(string) {}, modelVersion))
	require.Equal(t, map[int]bool{0: true, 1: true, 2: true}, killEverywhere(t, "model without links", plain, modelVersion))
}

func TestAKilledSaveLeavesAWholeCheckpoint(t *testing.T) {
	prepare := func(dir string) { require.NoError(t, saves["table"](dir, 1)) }
	require.Equal(t, map[int]bool{1: true, 2: true}, killEverywhere(t, "table", prepare, func(t *testing.T, dir string) int {
		resumed := tableOf(0)
		require.NoError(t, resumed.Resume(filepath.Join(dir, "table.pdiparams")))
		return resumed.Snapshot().Values["w"].Ints()[0]
	}))
}

func TestAFailedWriteBringsBackWhatAKillLeftAside(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, saveModel(dir, 1))
	for step := 1; modelVersion(t, dir) != 0; step++ {
		require.True(t, killedAt(t, step, "model without links", dir, 2))
		if modelVersion(t, dir) != 0 {
			require.NoError(t, saveModel(dir, 1))
		}
	}
	require.Error(t, files.WriteAtomic(writing(filepath.Join(dir, "model.json"), "", io.ErrShortWrite)))
	require.Equal(t, 1, modelVersion(t, dir))
}

func TestAWriteInProgressIsNotTakenForALeftover(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error {
		require.NoError(t, files.WriteAtomic(writing(path, "quick", nil)))
		return writing(path, "slow", nil).Write(w)
	}}))
	require.Equal(t, "slow", string(must(os.ReadFile(path))))
}
