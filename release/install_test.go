//go:build install

// These tests install pir outside the checkout in each way that docs/install.md gives. Run them with make test-install.
package release_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	module   = "github.com/pir/pir"
	greeting = "Hello from Paddle, in pure Go!"
)

// A home is a user's empty folder, and the variables that they have set.
type home struct {
	*testing.T
	dir string
	env []string
}

func newHome(t *testing.T) *home {
	dir := filepath.Join(t.TempDir(), "Zoë's files")
	require.NoError(t, os.Mkdir(dir, 0o755))
	return &home{T: t, dir: dir}
}

func (h *home) run(name string, args ...string) string {
	h.Helper()
	var log strings.Builder
	command := exec.CommandContext(h.Context(), name, args...)
	command.Dir, command.Env, command.Stderr = h.dir, append(os.Environ(), h.env...), &log
	out, err := command.Output()
	require.NoError(h, err, "%s %v: %s", name, args, &log)
	return string(out)
}

func inCheckout(t *testing.T, path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", path))
	require.NoError(t, err)
	return absolute
}

// unpack extracts the archive of a target, and moves into its folder.
func (h *home) unpack(target string) (pir string) {
	archives, err := filepath.Glob(inCheckout(h.T, "build/dist/pir-*-"+target+".tar.gz"))
	require.NoError(h, err)
	require.Len(h, archives, 1)
	h.run("tar", "-xzf", archives[0])
	h.dir = filepath.Join(h.dir, strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz"))
	return filepath.Join(h.dir, "pir")
}

// fetchFromCheckout makes the go command take the module from the checkout's repository, and returns its commit.
func (h *home) fetchFromCheckout() (commit string) {
	repository := inCheckout(h.T, "")
	h.env = []string{
		"GOPRIVATE=" + module, "GOBIN=" + h.dir,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	return strings.TrimSpace(h.run("git", "-C", repository, "rev-parse", "--short=12", "HEAD"))
}

func TestArchive(t *testing.T) {
	h := newHome(t)
	pir := h.unpack(runtime.GOOS + "-" + runtime.GOARCH)
	require.Contains(t, h.dir, "pir-"+strings.Fields(h.run(pir, "--version"))[1]+"-")
	require.Contains(t, h.run(pir, "run", "sample/reader", "sample/hello.png"), greeting)
	require.Contains(t, h.run(pir, "run", "--sandbox", "sample/reader", "sample/hello.png"), greeting)
	require.Contains(t, h.run("cat", "THIRD-PARTY.txt"), "== github.com/tetratelabs/wazero")
}

func TestStaticArchive(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the static build is for Linux")
	}
	h := newHome(t)
	pir := h.unpack("linux-" + runtime.GOARCH + "-static")
	binary, err := elf.Open(pir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, binary.Close()) })
	require.Nil(t, binary.Section(".interp"))
	require.Contains(t, h.run(pir, "run", "sample/reader", "sample/hello.png"), greeting)
}

func TestCommandFromGit(t *testing.T) {
	h := newHome(t)
	commit := h.fetchFromCheckout()
	h.run("go", "install", "-trimpath", module+"/native/cmd/pir@"+commit)
	pir := filepath.Join(h.dir, "pir")
	require.Contains(t, h.run(pir, "--version"), commit)
	require.Contains(t, h.run(pir, "run", inCheckout(t, "examples/sample/reader"), inCheckout(t, "examples/sample/hello.png")), greeting)
}

func TestLibraryInNewModule(t *testing.T) {
	h := newHome(t)
	commit := h.fetchFromCheckout()
	h.run("cp", "-R", inCheckout(t, "examples/sample/reader"), inCheckout(t, "examples/sample/main.go"), ".")
	h.run("go", "mod", "init", "example.com/reader")
	h.run("go", "get", module+"@"+commit)
	h.run("go", "mod", "tidy")
	require.Contains(t, h.run("go", "run", "-trimpath", ".", inCheckout(t, "examples/sample/hello.png")), greeting)
}
