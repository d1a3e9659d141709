// Link is go test with one binary for all the packages, which package bundle runs:
//
//	link PACKAGE... [FLAG...]
//
// The flags are those of go test, and so is the environment. The tree is not touched: an overlay shows the
// go command the test files as ordinary ones, whose functions another package can reach.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	patterns, flags := os.Args[1:], []string(nil)
	if i := slices.IndexFunc(patterns, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		patterns, flags = patterns[:i], patterns[i:]
	}
	if err := test(os.Stdout, patterns, flags); err != nil {
		log.Fatal(err)
	}
}

func test(stdout io.Writer, patterns, flags []string) error {
	packages, err := list(patterns)
	if err != nil {
		return err
	}
	o := newOverlay()
	for _, p := range packages {
		if err := o.add(p); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp("", "bundle")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "overlay.json")
	if err := o.write(index); err != nil {
		return err
	}
	// The cache of results would know only the files that the first package opens.
	args := append([]string{"test", "-count=1", "-vet=off", "-overlay", index, bundlePath}, flags...)
	return runGo(stdout, args...)
}

// listed is what go list says of a package.
type listed struct {
	Dir, ImportPath, Name, ForTest             string
	Module                                     struct{ Dir string }
	TestGoFiles, XTestGoFiles, XTestEmbedFiles []string
}

// list returns the packages that have tests.
func list(patterns []string) (packages []listed, err error) {
	var text bytes.Buffer
	// Only with -test does it resolve what tests embed. It then also lists the variants that go test would build.
	err = runGo(&text, append([]string{"list", "-test", "-json"}, patterns...)...)
	for decoder := json.NewDecoder(&text); err == nil && decoder.More(); {
		var p listed
		if err = decoder.Decode(&p); p.ForTest == "" && len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 {
			packages = append(packages, p)
		}
	}
	return packages, err
}

func runGo(stdout io.Writer, args ...string) error {
	command := exec.CommandContext(context.Background(), "go", args...)
	command.Stdout, command.Stderr = stdout, os.Stderr
	return command.Run()
}
