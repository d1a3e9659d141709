package table

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
)

// Save writes the parameters, the optimizer's state and the version to a .pdiparams file. Pushes wait meanwhile.
// Whatever happens to the process, the path holds either the earlier file or the new one.
func (t *Table) Save(path string) error {
	return files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error {
		t.mutex.RLock()
		defer t.mutex.RUnlock()
		_, tensors := t.state()
		return params.Write(w, append(tensors, tensor.Scalar(t.version), t.label()))
	}})
}

// Resume takes the state from a file that a table with the same parameters and the same kind of optimizer saved.
// After an error the table is as it was; for a missing file that is fs.ErrNotExist.
func (t *Table) Resume(path string) error { return t.ResumeFS(files.OS{}, path) }

// ResumeFS is like [Table.Resume] in any file system.
func (t *Table) ResumeFS(fsys fs.FS, path string) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	declared, tensors := t.state()
	saved, err := readCheckpoint(fsys, path, declared)
	if err != nil {
		return fmt.Errorf("cannot resume a table with %T from %s: %w", t.optimizer, path, err)
	}
	version, label := saved[len(tensors)], saved[len(tensors)+1]
	if want := t.label(); !bytes.Equal(label.Bytes(), want.Bytes()) {
		return fmt.Errorf("cannot resume from %s: it holds %.200q, want %.200q", path, label.Bytes(), want.Bytes())
	}
	for i, own := range tensors {
		copy(own.Bytes(), saved[i].Bytes())
	}
	t.version = tensor.Values[int64](version)[0]
	return nil
}

// state lists a checkpoint's tensors, up to its version and label. The parameters come first, sorted by name as in a model's file.
func (t *Table) state() (declared []params.Declared, tensors []*tensor.Tensor) {
	add := func(name string, value *tensor.Tensor) {
		declared = append(declared, params.Declared{Name: name, Type: ir.TensorOf(value.DType(), value.Shape()...)})
		tensors = append(tensors, value)
	}
	for i, name := range t.layout.Names {
		add(name, t.parameters[i].values)
	}
	for i, name := range t.layout.Names {
		for j, moment := range t.parameters[i].moments {
			add(fmt.Sprint(name, "_moment", j+1), moment)
		}
		add(name+"_steps", t.parameters[i].steps)
	}
	return declared, tensors
}

// label gives the format's version and the parameters' names, which a .pdiparams file does not otherwise hold.
func (t *Table) label() *tensor.Tensor {
	return tensor.Vector([]byte("pir table 1\n" + strings.Join(t.layout.Names, "\n"))...)
}

func readCheckpoint(fsys fs.FS, path string, state []params.Declared) ([]*tensor.Tensor, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return params.Read(file, info.Size(), append(state,
		params.Declared{Name: "version", Type: ir.TensorOf(tensor.Int64)},
		params.Declared{Name: "label", Type: ir.TensorOf(tensor.Uint8, tensor.Unknown)}))
}
