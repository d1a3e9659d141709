package core_test

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/pir/pir/"

// layers lists the packages from the bottom up, each with those below its folder. One may import only its own layer and lower ones.
var layers = [][]string{
	{"core/tensor", "internal/ctxlock", "internal/files", "internal/hidden", "internal/script", "internal/ranks/compact", "core/internal/memory", "core/internal/abort", "core/internal/parallel"},
	{"internal/driver", "core/internal/kernel"},
	{"core/internal/cpu", "internal/ranks"},
	{"core/ir"},
	{"core/op", "core/internal/weights", "core/internal/symbolic", "core/internal/declare"},
	{"core/rewrite", "core/custom", "core/internal/rules"},
	{"core/internal/ops", "core/internal/format", "core/internal/autodiff"},
	{"core/internal/exec", "core/internal/ops/optest"},
	{"core/internal/passes"},
	{"core"},
	{"core/onnx", "core/vision", "core/train", "core/shard", "core/table", "internal/conformance"},
	{"core/document", "core/doctor", "internal/modeltest"},
}

func layerOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) }); i >= 0 {
			return i
		}
	}
	return len(layers)
}

func TestImportsPointOneWay(t *testing.T) {
	require.NoError(t, filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "gen" || entry.Name() == "testdata" { // the generator is a module of its own
			return fs.SkipDir
		}
		found, _ := build.ImportDir(dir, 0) // a folder without Go files has no imports
		pkg := path.Join("core", filepath.ToSlash(dir))
		for _, imported := range found.Imports {
			if own, ok := strings.CutPrefix(imported, module); ok {
				require.LessOrEqual(t, layerOf(own), layerOf(pkg), "%s imports %s", pkg, own)
			}
			require.NotEqual(t, "encoding/json", imported, "%s would add a tenth to the browser's download", pkg)
			for _, barred := range []string{"C", "net", "os", "github.com/ebitengine/purego"} {
				readsItsSetting := imported == "os" && pkg == "core/internal/kernel" // PIR_CPU
				require.True(t, readsItsSetting || imported != barred && !strings.HasPrefix(imported, barred+"/"), "%s imports %s", pkg, imported)
			}
		}
		return nil
	}))
}
