package core

import (
	"path/filepath"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/internal/atomicfile"
)

// Save writes a model as the path's extension says: .json for Paddle 3.2, .pdmodel for Paddle 2.6, or .pir for the
// text form. The weights go to a .pdiparams file beside it. Ops that the format lacks are named in the error,
// and after any error no file has been made or changed.
func Save(model *Model, path string) error {
	dir, name := filepath.Split(path)
	encoded, err := format.Encode(model.Program, model.Registry, name)
	if err != nil {
		return err
	}
	files := make([]atomicfile.File, len(encoded))
	for i, file := range encoded {
		files[i] = atomicfile.File{Path: filepath.Join(dir, file.Name), Write: file.Write}
	}
	return atomicfile.Write(files...)
}
