// Package conformance runs cases: small models with the answers that real Paddle gave. It is the one test suite
// of every target and device.
//
// A case is a model's folder that also has inputs.npz, with an array for each feed by name, and expected.npz,
// whose keys "0", "1", ... follow the fetches. The index.tsv beside it gives its tolerances.
package conformance

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files/modelfile"
	"github.com/pir/pir/internal/files/npzfile"
)

// Runner is a model that is ready to run.
type Runner interface {
	Run(ctx context.Context, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error)
}

// Case is one case's folder.
type Case struct {
	// Name is the path by which it was found, through its archive if it is in one.
	Name      string
	FS        fs.FS
	Dir       string
	Tolerance Tolerance
	// Measured, unless it is nil, is told the deviation of each output that has the expected shape. Ranks may call it at once.
	Measured func(Deviation)
}

// Find returns the cases at a path: a case's folder, a zip archive, or a folder with those anywhere below it.
// It follows a link to a case, but not one to a folder of them, and opens no archive inside another.
func Find(fsys fs.FS, root string) ([]Case, error) {
	_, inArchive := fsys.(*zip.Reader)
	var cases []Case
	tolerances := indexes{}
	err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && strings.HasSuffix(name, ".tmp") && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir // the stage of a save
		case !entry.IsDir() && !inArchive && path.Ext(name) == ".zip":
			packed, err := findInArchive(fsys, name)
			cases = append(cases, packed...)
			return err
		case entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 && isCase(fsys, name):
			tolerance, err := tolerances.lookUp(fsys, name)
			if err != nil {
				return err
			}
			found := Case{Name: name, FS: fsys, Dir: name, Tolerance: tolerance}
			cases = append(cases, found)
			if entry.IsDir() && (found.Judged() || found.Ranks() > 0) { // a mere model may have cases below it
				return fs.SkipDir
			}
		}
		return nil
	})
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("%s holds no case: a case is a model's folder with inputs.npz and expected.npz", root)
	}
	return cases, err
}

func findInArchive(fsys fs.FS, name string) ([]Case, error) {
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	cases, err := Find(archive, ".")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i := range cases {
		cases[i].Name = path.Join(name, cases[i].Name)
	}
	return cases, nil
}

// isCase takes a folder with a model for a case even if it has no expected values, so that none is passed over in silence.
func isCase(fsys fs.FS, dir string) bool {
	c := Case{FS: fsys, Dir: dir}
	return c.Judged() || c.Has("inputs.npz") || c.Has(rankFile("inputs", 0)) || c.Has("model.json") || len(modelfile.Graphs(fsys, dir)) > 0
}

// Has reports whether the case has a file.
func (c Case) Has(file string) bool {
	_, err := fs.Stat(c.FS, path.Join(c.Dir, file))
	return err == nil
}

// Judged reports whether the case has expected values. One without them can only be loaded.
func (c Case) Judged() bool { return c.Has("expected.npz") }

// Arrays reads one of the case's .npz files.
func (c Case) Arrays(file string) (map[string]*tensor.Tensor, error) {
	return npzfile.Read(c.FS, path.Join(c.Dir, file))
}

// Check runs the case's model on its inputs, and compares the results with the expected values.
func (c Case) Check(ctx context.Context, model Runner) error {
	outputs, err := c.run(ctx, model, "inputs.npz")
	if err != nil {
		return err
	}
	return c.judge(outputs, "expected.npz")
}

func (c Case) run(ctx context.Context, model Runner, file string) ([]*tensor.Tensor, error) {
	inputs, err := c.Arrays(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return model.Run(ctx, inputs)
}

func (c Case) judge(outputs []*tensor.Tensor, file string) error {
	expected, err := c.Arrays(file)
	if err != nil {
		return err
	}
	if len(expected) == 0 && len(outputs) > 0 {
		return fmt.Errorf("%s holds no arrays", file)
	}
	for _, key := range slices.Sorted(maps.Keys(expected)) {
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(outputs) {
			return fmt.Errorf("%s has the key %q, want the number of one of %d outputs", file, key, len(outputs))
		}
		if c.Measured != nil && slices.Equal(outputs[i].Shape(), expected[key].Shape()) {
			c.Measured(Deviate(outputs[i], expected[key]))
		}
		if err := c.Tolerance.Compare(outputs[i], expected[key]); err != nil {
			return fmt.Errorf("output %d: %w", i, err)
		}
	}
	return nil
}
