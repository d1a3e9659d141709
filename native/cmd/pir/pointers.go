package main

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

// loadDespitePointers is like [core.Load], but if the weights are a Git LFS pointer it returns its path and the graph alone.
func loadDespitePointers(path string, custom []op.Def) (model *core.Model, pointer string, err error) {
	model, err = core.Load(path, custom...)
	refused, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, files.ErrLFSPointer) {
		return model, "", err
	}
	fsys, folder, err := files.EnterTar(files.OS{}, filepath.ToSlash(filepath.Clean(path)))
	if err != nil {
		return nil, "", err
	}
	_, graph := modelfile.Locate(fsys, folder)
	if graph == refused.Path {
		return nil, "", refused
	}
	model, err = core.LoadFS(onlyFile{fsys, graph}, graph, custom...)
	return model, refused.Path, err
}

// onlyFile hides every file but one.
type onlyFile struct {
	fsys fs.FS
	name string
}

func (o onlyFile) Open(name string) (fs.File, error) {
	if name != o.name {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return o.fsys.Open(name)
}
