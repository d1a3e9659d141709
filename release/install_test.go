//go:build install

// These tests install pir outside the checkout in each way that docs/install.md gives. Run them with make test-install.
package release_test

import (
	"bufio"
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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

func (h *home) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(h.Context(), name, args...)
	command.Dir, command.Env = h.dir, append(os.Environ(), h.env...)
	return command
}

func (h *home) run(name string, args ...string) string {
	h.Helper()
	var log strings.Builder
	command := h.command(name, args...)
	command.Stderr = &log
	out, err := command.Output()
	require.NoError(h, err, "%s %v: %s", name, args, &log)
	return string(out)
}

func (h *home) shell(script string) string {
	h.Helper()
	return h.run("bash", "-ec", script)
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// documented returns the first match of a pattern in a page of the manual.
func documented(t *testing.T, page, pattern string) string {
	found := regexp.MustCompile("(?m)" + pattern).Find(read(t, inCheckout(t, page)))
	require.NotNil(t, found, "%s has no %s", page, pattern)
	return string(found)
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

// install runs a make command in the checkout, and returns the binary that it has put in the home.
func (h *home) install(command string) (pir string) {
	h.env = []string{"GOBIN=" + h.dir, "CHECKOUT=" + inCheckout(h.T, ""), "MAKEFLAGS="}
	h.shell(`cd "$CHECKOUT" && ` + command)
	return filepath.Join(h.dir, "pir")
}

// requireWhole checks that a binary runs the sample under a folder, also in the sandbox, and serves the playground.
func (h *home) requireWhole(pir, folder string) {
	model, image := filepath.Join(folder, "examples/sample/reader"), filepath.Join(folder, "examples/sample/hello.png")
	require.Contains(h, h.run(pir, "run", model, image), greeting)
	require.Contains(h, h.run(pir, "run", "--sandbox", model, image), greeting)

	view := h.command(pir, "view", "--no-browser")
	printed, err := view.StdoutPipe()
	require.NoError(h, err)
	require.NoError(h, view.Start())
	h.Cleanup(func() { _ = view.Wait() }) // the test's context kills it
	url, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(h, err)
	for _, name := range []string{"index.html", "ocr.wasm"} {
		reply, err := http.Get(strings.TrimSpace(url) + name)
		require.NoError(h, err)
		body, err := io.ReadAll(reply.Body)
		require.NoError(h, errors.Join(err, reply.Body.Close()))
		require.True(h, bytes.Equal(read(h.T, inCheckout(h.T, "build/playground/"+name)), body), name)
	}
}

func requireStatic(t *testing.T, path string) {
	binary, err := elf.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, binary.Close()) })
	require.Nil(t, binary.Section(".interp"))
	require.Nil(t, binary.Section(".dynamic"))
}

// followRecipe runs a block of docs/install.md against the checkout, and returns the commit that it stands for.
func (h *home) followRecipe(pattern string) (commit string) {
	checkout := inCheckout(h.T, "")
	commit = strings.TrimSpace(h.run("git", "-C", checkout, "rev-parse", "--short=12", "HEAD"))
	h.env = []string{"GIT_CONFIG_GLOBAL=" + filepath.Join(h.TempDir(), "gitconfig"), "GOBIN=" + h.dir, "CHECKOUT=" + checkout}
	h.shell(strings.NewReplacer("/PATH/TO/CLONE", `"$CHECKOUT"`, "@main", "@"+commit).Replace(documented(h.T, "docs/install.md", pattern)))
	return commit
}

func TestInstallBuildsTheWholeProduct(t *testing.T) {
	h := newHome(t)
	h.requireWhole(h.install(documented(t, "README.md", `^make install +#.*`)), inCheckout(t, ""))
}

func TestStaticInstall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the static build is for Linux")
	}
	h := newHome(t)
	pir := h.install("CGO_ENABLED=1 " + documented(t, "README.md", `^make install STATIC=1`) + " --assume-old=embedded")
	requireStatic(t, pir)
	require.Contains(t, h.run(pir, "run", inCheckout(t, "examples/sample/reader"), inCheckout(t, "examples/sample/hello.png")), greeting)
}

func TestArchive(t *testing.T) {
	h := newHome(t)
	pir := h.unpack(runtime.GOOS + "-" + runtime.GOARCH)
	require.Contains(t, h.dir, "pir-"+strings.Fields(h.run(pir, "--version"))[1]+"-")
	h.requireWhole(pir, ".")
	require.Contains(t, h.run("cat", "THIRD-PARTY.txt"), "== github.com/tetratelabs/wazero")

	t.Run("its WebAssembly is compressed", func(t *testing.T) {
		binary := read(t, pir)
		for _, name := range []string{"build/pir-wasi.wasm", "build/playground/ocr.wasm"} {
			require.False(t, bytes.Contains(binary, read(t, inCheckout(t, name))[:1<<16]), name)
		}
	})
	t.Run("its links lead somewhere", func(t *testing.T) {
		link := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
		code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
		pages := strings.Fields(h.run("find", ".", "-name", "*.md"))
		require.Contains(t, pages, "./docs/install.md")
		for _, page := range pages {
			for _, match := range link.FindAllSubmatch(code.ReplaceAll(read(t, filepath.Join(h.dir, page)), nil), -1) {
				_, err := os.Stat(filepath.Join(h.dir, filepath.Dir(page), string(match[1])))
				assert.NoError(t, err, page)
			}
		}
	})
}

func TestStaticArchive(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the static build is for Linux")
	}
	h := newHome(t)
	pir := h.unpack("linux-" + runtime.GOARCH + "-static")
	requireStatic(t, pir)
	require.Contains(t, h.run(pir, "run", "examples/sample/reader", "examples/sample/hello.png"), greeting)
}

func TestCommandFromGit(t *testing.T) {
	h := newHome(t)
	commit := h.followRecipe(`^git config .*`)
	h.env = append(h.env, "GOPRIVATE="+module)
	h.run("go", "install", "-trimpath", module+"/native/cmd/pir@"+commit)
	pir := filepath.Join(h.dir, "pir")
	require.Contains(t, h.run(pir, "--version"), commit)
	require.Contains(t, h.run(pir, "run", inCheckout(t, "examples/sample/reader"), inCheckout(t, "examples/sample/hello.png")), greeting)
}

func TestLibraryInNewModule(t *testing.T) {
	h := newHome(t)
	h.run("cp", "-R", inCheckout(t, "examples/sample/reader"), inCheckout(t, "examples/sample/main.go"), ".")
	h.run("go", "mod", "init", "example.com/sample")
	h.followRecipe("^git config [^`]*")
	require.Contains(t, h.run("go", "run", "-trimpath", ".", inCheckout(t, "examples/sample/hello.png")), greeting)
}
