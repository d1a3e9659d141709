package train

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/npzfile"
)

// Save writes a checkpoint, which is an .npz file with the parameters, the optimizer's state and the number of steps.
// After an error or a kill, the path holds the whole of the old file or of the new one.
func (t *Trainer) Save(path string) error {
	arrays := t.session.Parameters()
	arrays[stepKey] = tensor.Scalar(int64(t.steps))
	names := slices.Sorted(maps.Keys(arrays))
	tensors := make([]*tensor.Tensor, len(names))
	for i, name := range names {
		tensors[i] = arrays[name]
	}
	return files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error { return tensor.WriteNPZ(w, names, tensors) }})
}

// Restore goes on from a checkpoint of the same parameters and optimizer. Given the same batches, later steps have
// the same bits as if training had not stopped. After an error nothing has changed.
func (t *Trainer) Restore(path string) error {
	arrays, err := npzfile.Read(files.OS{}, filepath.ToSlash(path))
	if err != nil {
		return err
	}
	steps := arrays[stepKey]
	if steps == nil || steps.Len() != 1 || steps.Ints()[0] < 0 {
		return fmt.Errorf("%s is not a trainer's checkpoint: it has no number of steps", path)
	}
	delete(arrays, stepKey)
	own := t.session.Parameters()
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if arrays[name] == nil {
			return fmt.Errorf("%s lacks %s: it is the checkpoint of another model, optimizer or choice of parameters", path, name)
		}
	}
	if len(arrays) > len(own) {
		return fmt.Errorf("%s has %d arrays, want %d: it is the checkpoint of another model, optimizer or choice of parameters", path, len(arrays), len(own))
	}
	if err := t.session.SetParameters(arrays); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	t.steps = steps.Ints()[0]
	return nil
}
