package viewer

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// model is the files that make up a model and its inputs, whatever else lies beside them.
type model struct {
	name string
	fsys fs.FS
	// files maps the names that the page knows to paths in fsys.
	files map[string]string
}

func findModel(name string) (*model, error) {
	fsys, name, err := files.EnterTar(files.OS{}, filepath.ToSlash(filepath.Clean(name)))
	if err != nil {
		return nil, err
	}
	loaded, err := core.LoadFS(fsys, name)
	if _, isMendable := errors.AsType[*ir.ParseError](err); isMendable { // the page's editor is the place for that
		_, graph := modelfile.Locate(fsys, name)
		loaded = &core.Model{GraphFile: graph, WeightsFile: modelfile.FindWeights(fsys, graph)}
	} else if err != nil {
		return nil, err
	}
	folder := path.Dir(loaded.GraphFile)
	names := []string{path.Base(loaded.GraphFile)}
	if loaded.WeightsFile == folder { // Paddle 1.x: a file for each parameter
		for parameter := range loaded.Params {
			names = append(names, parameter)
		}
	} else if loaded.WeightsFile != "" {
		names = append(names, path.Base(loaded.WeightsFile))
	}

	m := &model{name: titleOf(loaded.GraphFile), fsys: fsys, files: map[string]string{}}
	for _, name := range names {
		if file := path.Join(folder, name); isFile(fsys, file) {
			m.files[name] = file
		}
	}
	if settings := modelfile.FindSettings(fsys, loaded.GraphFile); settings != "" {
		m.files[modelfile.UsualName(path.Base(settings))] = settings
	}
	for _, name := range inputArchives(fsys, folder) {
		m.files[name] = path.Join(folder, name)
	}
	return m, nil
}

// inputArchives returns the names of a case's inputs: inputs.npz, or inputs.RANK.npz for each rank.
func inputArchives(fsys fs.FS, folder string) (names []string) {
	if isFile(fsys, path.Join(folder, "inputs.npz")) {
		return []string{"inputs.npz"}
	}
	for {
		name := fmt.Sprintf("inputs.%d.npz", len(names))
		if !isFile(fsys, path.Join(folder, name)) {
			return names
		}
		names = append(names, name)
	}
}

// titleOf names a model after its graph file or, since Paddle calls most of those alike, after its folder.
func titleOf(graph string) string {
	stem := strings.TrimSuffix(path.Base(graph), path.Ext(graph))
	whole, err := filepath.Abs(graph)
	if err != nil || !slices.Contains([]string{"inference", "model", "__model__"}, stem) {
		return stem
	}
	return filepath.Base(filepath.Dir(whole))
}
