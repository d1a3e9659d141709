// Package modelfile knows which files make up a model, without decoding any, and saves them so that the other models
// in a folder stay as they are. Its paths have slashes, as those of io/fs do.
package modelfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pir/pir/internal/files"
)

// The extensions of a model's files.
const (
	JSONExt    = ".json"
	LegacyExt  = ".pdmodel"
	TextExt    = ".pir"
	WeightsExt = ".pdiparams"
)

// The files of a Paddle 1.x folder.
const (
	LegacyGraph   = "__model__"
	LegacyWeights = "__params__"
)

// Extension ignores case, as Windows does.
func Extension(name string) string { return strings.ToLower(path.Ext(name)) }

// Graphs returns the paths of the graph files in a folder. One that cannot be read has none.
func Graphs(fsys fs.FS, folder string) []string {
	return slices.DeleteFunc(visibleFiles(fsys, folder), func(name string) bool { return !isGraph(fsys, name) })
}

func visibleFiles(fsys fs.FS, folder string) (names []string) {
	entries, _ := fs.ReadDir(fsys, folder)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") { // macOS leaves ._NAME beside each file of an archive
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names
}

// isGraph looks inside a JSON file that has no weights, since settings and vocabularies often lie beside a model.
func isGraph(fsys fs.FS, name string) bool {
	switch Extension(name) {
	case LegacyExt, TextExt:
		return true
	case JSONExt:
		if FindWeights(fsys, name) != "" {
			return true
		}
		start := ToUTF8(Head(fsys, name))
		return bytes.Contains(start, []byte(`"base_code"`)) || bytes.Contains(start, []byte(`"region_0"`))
	}
	return path.Base(name) == LegacyGraph || path.Base(name) == "model" && FindWeights(fsys, name) != ""
}

// Locate returns the folder and the graph file of a model that is given by either.
// The graph is "" for a folder that does not hold exactly one.
func Locate(fsys fs.FS, model string) (folder, graph string) {
	if info, err := fs.Stat(fsys, model); err != nil || !info.IsDir() {
		return path.Dir(model), model
	}
	if graphs := Graphs(fsys, model); len(graphs) == 1 {
		return model, graphs[0]
	}
	return model, ""
}

// WeightsPath returns the path at which the weights of a graph file are saved, and are looked for first.
func WeightsPath(graph string) string { return strings.TrimSuffix(graph, path.Ext(graph)) + WeightsExt }

// FindWeights returns the path of the file that holds all the weights of a graph, or "".
func FindWeights(fsys fs.FS, graph string) string {
	if Extension(graph) != "" {
		return firstOf(fsys, WeightsPath(graph))
	}
	return firstOf(fsys, WeightsPath(graph), path.Join(path.Dir(graph), LegacyWeights), path.Join(path.Dir(graph), "params"))
}

// ownSettings returns the path of the .yml file that is for one graph alone, and comes before its folder's.
func ownSettings(graph string) string { return graph + ".yml" }

// FindCheckpoint returns the paths of the weights and the optimizer's state that Paddle has pickled beside a training program.
func FindCheckpoint(fsys fs.FS, graph string) []string {
	stem := strings.TrimSuffix(graph, path.Ext(graph))
	return slices.DeleteFunc([]string{stem + ".pdparams", stem + ".pdopt"}, func(name string) bool { return !Exists(fsys, name) })
}

// FindSettings returns the path of the .yml file of a model, which is a folder or a graph file, or "".
func FindSettings(fsys fs.FS, model string) string {
	var candidates []string
	folder, graph := Locate(fsys, model)
	if graph != "" {
		candidates = append(candidates, ownSettings(graph))
	}
	for _, name := range files.SettingsNames {
		candidates = append(candidates, path.Join(folder, name))
	}
	return firstOf(fsys, candidates...)
}

// All returns the paths of the files that opening a model reads.
func All(fsys fs.FS, model string) []string {
	if archive := files.FindArchive(fsys, model); archive != "" {
		return []string{archive}
	}
	folder, graph := Locate(fsys, model)
	if graph == "" {
		return nil
	}
	weights := FindWeights(fsys, graph)
	all := []string{graph, weights, FindSettings(fsys, graph)}
	if weights == "" {
		all = append(all, FindCheckpoint(fsys, graph)...)
	}
	if weights == "" && Extension(graph) == "" { // Paddle 1.x: each parameter has a file, which starts with the version 0
		_ = fs.WalkDir(fsys, folder, func(name string, _ fs.DirEntry, _ error) error { // what cannot be reached is not read
			if bytes.HasPrefix(Head(fsys, name), []byte{0, 0, 0, 0}) {
				all = append(all, name)
			}
			return nil
		})
	}
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

func firstOf(fsys fs.FS, candidates ...string) string {
	for _, name := range candidates {
		if Exists(fsys, name) {
			return name
		}
	}
	return ""
}

// Exists also reports a file that is there but cannot be reached, so that opening it says why.
func Exists(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission)
}

// Head returns as much of the start of a regular file as can be read.
func Head(fsys fs.FS, name string) []byte {
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	head, _ := io.ReadAll(io.LimitReader(file, files.HeadSize))
	return head
}

// ToUTF8 drops a byte-order mark, and decodes the UTF-16 that Windows PowerShell writes.
func ToUTF8(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what cannot be decoded is replaced
	return decoded
}
