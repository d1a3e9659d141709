package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// virtualFolder appears in each folder, with its external tests. It imports those of the folders inside,
// so that no import reaches into an internal folder from outside. The binary imports the one at the root.
const virtualFolder = "bundled"

const (
	module     = "github.com/pir/pir"
	bundleDir  = "internal/testenv/bundle"
	bundlePath = module + "/" + bundleDir
	mainFile   = `package bundle_test
import ("testing"; "` + bundlePath + `"; _ "` + module + "/" + virtualFolder + `")
func TestMain(m *testing.M) { bundle.Main(m) }
`
)

// overlay is the files that the go command is shown.
type overlay struct {
	// aliases has the real file for each path, and texts the content.
	aliases, texts map[string]string
	// names has the name of each virtual package that is not virtualFolder, and imports what it must link.
	names   map[string]string
	imports map[string]map[string]bool
}

func newOverlay() *overlay {
	return &overlay{map[string]string{}, map[string]string{}, map[string]string{}, map[string]map[string]bool{}}
}

func (o *overlay) add(p listed) error {
	virtual := filepath.Join(p.Dir, virtualFolder)
	o.names[virtual] = p.Name + "_test"
	o.texts[filepath.Join(p.Module.Dir, bundleDir, "main_test.go")] = mainFile
	o.link(virtual, bundlePath)
	if len(p.TestGoFiles) > 0 {
		o.link(virtual, p.ImportPath)
	}
	for dir, importPath := p.Dir, p.ImportPath; dir != p.Module.Dir; dir, importPath = filepath.Dir(dir), path.Dir(importPath) {
		o.link(filepath.Join(filepath.Dir(dir), virtualFolder), path.Join(importPath, virtualFolder))
	}
	for _, file := range p.XTestEmbedFiles {
		o.aliases[filepath.Join(virtual, file)] = filepath.Join(p.Dir, file)
	}
	if err := o.addTests(p.Dir, p.TestGoFiles, p.Dir); err != nil {
		return err
	}
	return o.addTests(p.Dir, p.XTestGoFiles, virtual)
}

func (o *overlay) link(from, importPath string) {
	if o.imports[from] == nil {
		o.imports[from] = map[string]bool{}
	}
	o.imports[from][importPath] = true
}

// addTests shows a folder's test files in another, or the same, as ordinary files.
func (o *overlay) addTests(dir string, files []string, target string) (err error) {
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		o.aliases[filepath.Join(target, strings.TrimSuffix(file, "_test.go")+"_tests.go")] = filepath.Join(dir, file)
	}
	// Files are initialised in the order of their names.
	o.texts[filepath.Join(target, "0.go")], err = registration(dir, files)
	return err
}

// write puts the texts beside the index that the flag -overlay takes.
func (o *overlay) write(index string) error {
	for dir, imports := range o.imports {
		text := "package " + cmp.Or(o.names[dir], virtualFolder) + "\n"
		for _, importPath := range slices.Sorted(maps.Keys(imports)) {
			text += fmt.Sprintf("import _ %q\n", importPath)
		}
		o.texts[filepath.Join(dir, "imports.go")] = text
	}
	for shown, text := range o.texts {
		o.aliases[shown] = index + strconv.Itoa(len(o.aliases))
		if err := os.WriteFile(o.aliases[shown], []byte(text), 0o600); err != nil {
			return err
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": o.aliases})
	if err != nil {
		return err
	}
	return os.WriteFile(index, text, 0o600)
}
