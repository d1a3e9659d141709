package format

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pir/pir/internal/files/modelfile"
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
	graphs := modelfile.Graphs(fsys, name)
	for i, graph := range graphs {
		graphs[i] = path.Base(graph)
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
	return "", inFile(name, noModel(fsys, name, entries))
}

// modelFolders returns the paths of those entries that are folders with a graph file.
func modelFolders(fsys fs.FS, folder string, entries []fs.DirEntry) []string {
	var found []string
	for _, entry := range entries {
		below := path.Join(folder, entry.Name())
		if entry.IsDir() && len(modelfile.Graphs(fsys, below)) > 0 {
			found = append(found, below)
		}
	}
	return found
}

// noModel says why the files that might be taken for a model are none.
func noModel(fsys fs.FS, folder string, entries []fs.DirEntry) error {
	const maxNamed = 3
	var suspects []string
	for _, entry := range entries {
		suspect := slices.Contains([]string{modelfile.JSONExt, ".onnx", ".pdparams", ".tar", ".gz", ".tgz", ".zip"}, modelfile.Extension(entry.Name()))
		if suspect && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			suspects = append(suspects, entry.Name())
		}
	}
	message := "the folder holds no model (a Paddle " + graphKinds + " file)"
	for _, name := range suspects[:min(len(suspects), maxNamed)] {
		cause := withFile(fsys, path.Join(folder, name), func(*openFile) error {
			return errors.New("this is not a Paddle program, or it is cut off")
		})
		message += fmt.Sprintf("; %s: %v", name, cause)
	}
	return errors.New(message)
}
