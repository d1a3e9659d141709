// Gen writes package kernel's assembly, and the Go that calls it, from the descriptions in package describe.
// Its files are those whose names begin with "z_". Run it with go generate.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core/internal/kernel/gen/amd64"
	"github.com/pir/pir/core/internal/kernel/gen/arm64"
	"github.com/pir/pir/core/internal/kernel/gen/describe"
	"github.com/pir/pir/core/internal/kernel/gen/simd"
	"github.com/pir/pir/core/internal/kernel/gen/wasm"
)

// architecture is a GOARCH, or for WebAssembly a GOOS, with its back ends.
type architecture struct {
	name string
	// constraint is the build constraint of its files.
	constraint string
	backends   []simd.Backend
}

var architectures = []architecture{
	{"amd64", "amd64", []simd.Backend{amd64.AVX2, amd64.AVX512}},
	{"arm64", "arm64", []simd.Backend{arm64.NEON}},
	{"js", "js && " + wasm.Constraint, []simd.Backend{wasm.JS}},
	{"wasip1", "wasip1 && " + wasm.Constraint, []simd.Backend{wasm.WASI}},
}

const (
	kernelFolder = ".."
	prefix       = "z_"
)

func main() {
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	files, err := generate()
	if err != nil {
		return err
	}
	old, err := filepath.Glob(filepath.Join(kernelFolder, prefix+"*"))
	if err != nil {
		return err
	}
	for _, path := range old {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(kernelFolder, name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text of each file, by name.
func generate() (map[string][]byte, error) {
	files := map[string][]byte{}
	var others []string
	for _, arch := range architectures {
		for _, backend := range arch.backends {
			for _, kernel := range describe.Kernels {
				if !kernel.Suits(backend.Target()) {
					continue
				}
				text, err := assemble(kernel, backend)
				if err != nil {
					return nil, err
				}
				name := strings.ToLower(fmt.Sprintf("%s%s_%s_%s.s", prefix, kernel.Name, backend.Target().Name, arch.name))
				files[name] = fmt.Appendf(nil, "//go:build %s\n\n%s", arch.constraint, text)
			}
		}
		others = append(others, "!("+arch.constraint+")")
	}
	for _, arch := range append(architectures, architecture{name: "other", constraint: strings.Join(others, " && ")}) {
		text, err := dispatch(arch)
		if err != nil {
			return nil, err
		}
		files[prefix+"dispatch_"+arch.name+".go"] = text
	}
	return files, nil
}

func assemble(kernel simd.Kernel, backend simd.Backend) ([]byte, error) {
	functions, err := kernel.Compile(backend)
	if err != nil {
		return nil, err
	}
	return backend.Assemble(functions)
}
