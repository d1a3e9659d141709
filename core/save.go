package core

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/internal/files"
)

// Save writes a model as the path's extension says: .json for Paddle 3.2, .pdmodel for Paddle 2.6, or .pir for the
// text form. The weights go to a .pdiparams file beside it, unless that would change those of a graph file that
// differs only in its extension. Ops that the format lacks are named in the error, and after any error no file
// has been made or changed.
func Save(model *Model, path string) error {
	dir, name := filepath.Split(path)
	encoded, err := format.Encode(model.Program, model.Registry, name)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	outputs := make([]files.Output, len(encoded))
	for i, file := range encoded {
		outputs[i] = files.Output{Path: filepath.Join(dir, file.Name), Write: file.Write}
	}
	if other := sharerOfWeights(path); other != "" && len(outputs) > 1 && wouldChange(outputs[1]) {
		return fmt.Errorf("cannot save %s: that would change %s, which %s needs too; choose another name", path, outputs[1].Path, other)
	}
	return files.WriteAtomic(outputs...)
}

// sharerOfWeights returns a graph file whose weights have the same name as those of path, if there is one.
func sharerOfWeights(path string) string {
	own := filepath.Ext(path)
	for _, extension := range []string{".json", ".pdmodel", ".pir"} {
		other := strings.TrimSuffix(path, own) + extension
		if _, err := fs.Stat(files.OS{}, other); err == nil && !strings.EqualFold(extension, own) {
			return other
		}
	}
	return ""
}

func wouldChange(file files.Output) bool {
	existing, err := files.OS{}.Open(file.Path)
	if err != nil {
		return false
	}
	defer existing.Close()                        //nolint:errcheck // it was only read
	before, after := fnv.New128a(), fnv.New128a() // package crypto would weigh on the browser's download
	_, err = io.Copy(before, existing)
	return err != nil || file.Write(after) != nil || !bytes.Equal(before.Sum(nil), after.Sum(nil))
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
