package core

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// Save writes a model as the path's extension says: .json for Paddle 3.2, .pdmodel for Paddle 2.6, or .pir for the
// text form. It makes the folder if need be. The weights go to a .pdiparams file beside it, unless that would change
// another model in the folder. Ops that the format lacks are named in the error. After an error, or a kill at any
// point, the path holds the whole of the old model or of the new one.
func Save(model *Model, path string) error { return SaveWithSettings(model, path, "", nil) }

// SaveWithSettings is like [Save], and saves with the model the contents of its .yml file, such as inference.yml.
// Where the folder has other models or other settings, they go to path+".yml" instead, which only this model reads.
// An empty name stands for no settings.
func SaveWithSettings(model *Model, path, name string, settings []byte) error {
	graph := filepath.ToSlash(filepath.Clean(path))
	encoded, err := format.Encode(model.Program, model.Registry, graph)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	var outputs []files.Output
	for _, file := range encoded {
		outputs = append(outputs, files.Output{Path: file.Name, Write: file.Write})
	}
	if stale := modelfile.FindWeights(files.OS{}, graph); stale != "" && format.LacksWeights(model.Program) {
		return fmt.Errorf("cannot save %s: the model has no weights, and would take those in %s for its own; choose another name", path, stale)
	}
	if name != "" {
		outputs = append(outputs, modelfile.Settings(graph, name, settings))
	}
	return modelfile.Save(outputs[0], outputs[1:]...)
}

// Encode returns the contents of the files that [Save] would write for a file name, by their names.
func Encode(model *Model, name string) (map[string][]byte, error) {
	encoded, err := format.Encode(model.Program, model.Registry, name)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range encoded {
		var contents bytes.Buffer
		if err := file.Write(&contents); err != nil {
			return nil, err
		}
		files[file.Name] = contents.Bytes()
	}
	return files, nil
}
