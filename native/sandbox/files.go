package sandbox

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pir/pir/internal/wire"
)

// loadRequest reads, without looking into them, the files that may belong to the model at a path.
func loadRequest(fsys fs.FS, name string, limit int64) (*wire.Request, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	dir, graph := name, ""
	if !info.IsDir() {
		dir, graph = path.Dir(name), path.Base(name)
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
	request := &wire.Request{Call: "load", Path: path.Join(inside, graph)}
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

// belongs keeps the other files beside a graph file from the guest. A folder, or a Paddle 1.x graph with its
// file for each parameter, needs all but the arrays that cases keep there.
func belongs(file, graph string) bool {
	if path.Ext(graph) == "" {
		return path.Ext(file) != ".npz"
	}
	return file == graph || file == strings.TrimSuffix(graph, path.Ext(graph))+".pdiparams"
}
