package sandbox

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pir/pir/internal/wire"
)

// withFiles returns a request with the files that may belong to the model at a path. It does not look into them.
func withFiles(call wire.Call, fsys fs.FS, name string, limit int64) (*wire.Request, error) {
	dir, graph, err := locate(fsys, name)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	// The guest's errors name files as the caller did, if it can have such a path.
	inside := strings.TrimLeft(dir, "/")
	if !fs.ValidPath(inside) {
		inside = "model"
	}
	request := &wire.Request{Call: call, Path: path.Join(inside, graph)}
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		info, err := fs.Stat(fsys, file)
		if err != nil || !info.Mode().IsRegular() || !belongs(entry.Name(), graph) {
			continue
		}
		if limit -= info.Size(); limit < 0 {
			return nil, fmt.Errorf("%w: the files of %s do not fit", ErrMemoryLimit, name)
		}
		data, err := fs.ReadFile(fsys, file)
		if err != nil {
			return nil, err
		}
		request.Arrays = append(request.Arrays, wire.FromFile(path.Join(inside, entry.Name()), data))
	}
	if len(request.Arrays) == 0 {
		return nil, fmt.Errorf("%s holds no model: %w", name, fs.ErrNotExist)
	}
	return request, nil
}

// locate splits a model's path into a folder and what is named in it: nothing, a file, or a path into a .tar file.
func locate(fsys fs.FS, name string) (dir, graph string, err error) {
	info, err := fs.Stat(fsys, name)
	if err == nil && info.IsDir() {
		return name, "", nil
	}
	if err == nil {
		return path.Dir(name), path.Base(name), nil
	}
	for archive := path.Dir(name); archive != path.Dir(archive); archive = path.Dir(archive) {
		if info, err := fs.Stat(fsys, archive); err == nil && !info.IsDir() {
			return path.Dir(archive), path.Join(path.Base(archive), strings.TrimPrefix(name, archive)), nil
		}
	}
	return "", "", err
}

// belongs keeps the other files beside a graph file or an archive from the guest. A folder, or a Paddle 1.x graph
// with its file for each parameter, needs all but the arrays that cases keep there.
func belongs(file, graph string) bool {
	graph, _, _ = strings.Cut(graph, "/")
	if path.Ext(graph) == "" {
		return path.Ext(file) != ".npz"
	}
	return file == graph || file == strings.TrimSuffix(graph, path.Ext(graph))+".pdiparams"
}
