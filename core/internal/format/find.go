package format

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The files of a Paddle 1.x folder.
const (
	legacyGraph   = "__model__"
	legacyWeights = "__params__"
)

// findGraph returns name itself if it is a file, or else the one graph file in that folder.
func findGraph(fsys fs.FS, name string) (string, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return "", inFile(name, err)
	}
	if !info.IsDir() {
		return name, nil
	}
	entries, err := fs.ReadDir(fsys, name)
	if err != nil {
		return "", inFile(name, err)
	}
	var graphs, suspects []string
	for _, entry := range entries {
		switch file := entry.Name(); {
		case entry.IsDir() || strings.HasPrefix(file, "."): // macOS leaves ._NAME beside each file of an archive
		case isGraph(fsys, path.Join(name, file)):
			graphs = append(graphs, file)
		case slices.Contains([]string{jsonExt, ".onnx", ".pdparams", ".tar", ".gz", ".tgz", ".zip"}, extension(file)):
			suspects = append(suspects, file)
		}
	}
	switch {
	case len(graphs) == 1:
		return path.Join(name, graphs[0]), nil
	case len(graphs) > 1:
		return "", inFile(name, fmt.Errorf("the folder holds %d models (%s): give the graph file of one", len(graphs), strings.Join(graphs, ", ")))
	}
	if below := modelFolders(fsys, name, entries); len(below) > 0 {
		return "", inFile(name, fmt.Errorf("the folder holds no model, but folders in it do: give one of %.200s", strings.Join(below, ", ")))
	}
	return "", inFile(name, noModel(fsys, name, suspects))
}

// modelFolders returns the paths of those entries that are folders with a graph file.
func modelFolders(fsys fs.FS, folder string, entries []fs.DirEntry) []string {
	var found []string
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		below := path.Join(folder, entry.Name())
		files, _ := fs.ReadDir(fsys, below) // one that cannot be read is not suggested
		if slices.ContainsFunc(files, func(file fs.DirEntry) bool { return isGraph(fsys, path.Join(below, file.Name())) }) {
			found = append(found, below)
		}
	}
	return found
}

// isGraph looks inside a JSON file that has no weights, since settings and vocabularies often lie beside a model.
func isGraph(fsys fs.FS, name string) bool {
	switch extension(name) {
	case legacyExt, textExt:
		return true
	case jsonExt:
		return findWeights(fsys, name) != "" || startsLikeProgram(fsys, name)
	}
	return path.Base(name) == legacyGraph || path.Base(name) == "model" && findWeights(fsys, name) != ""
}

func startsLikeProgram(fsys fs.FS, name string) bool {
	var head []byte
	err := withFile(fsys, name, func(file *openFile) error {
		head = toUTF8(file.head())
		return nil
	})
	return err == nil && (bytes.Contains(head, []byte(`"base_code"`)) || bytes.Contains(head, []byte(`"region_0"`)))
}

// noModel says why the files that might be taken for a model are none.
func noModel(fsys fs.FS, folder string, suspects []string) error {
	const maxNamed = 3
	message := "the folder holds no model (a Paddle " + graphKinds + " file)"
	for _, name := range suspects[:min(len(suspects), maxNamed)] {
		cause := withFile(fsys, path.Join(folder, name), func(*openFile) error {
			return errors.New("this is not a Paddle program, or it is cut off")
		})
		message += fmt.Sprintf("; %s: %v", name, cause)
	}
	return errors.New(message)
}

// findWeights returns the path of the file that holds all the weights of a graph, or "".
func findWeights(fsys fs.FS, graph string) string {
	candidates := []string{WeightsPath(graph)}
	if extension(graph) == "" {
		candidates = append(candidates, path.Join(path.Dir(graph), legacyWeights), path.Join(path.Dir(graph), "params"))
	}
	for _, name := range candidates {
		if exists(fsys, name) {
			return name
		}
	}
	return ""
}

// WeightsPath returns the path at which the weights of a graph file are saved, and are looked for first.
func WeightsPath(graph string) string { return strings.TrimSuffix(graph, path.Ext(graph)) + weightsExt }

// exists also reports a file that is there but cannot be reached, so that opening it says why.
func exists(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission)
}

// extension ignores case, as Windows does.
func extension(name string) string { return strings.ToLower(path.Ext(name)) }
