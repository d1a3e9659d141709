package format

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files/modelfile"
)

// loadCheckpoint reads the weights and the optimizer's state that paddle.static.save writes beside a training program.
// It passes over arrays that the program does not name, such as those of a layer's state_dict.
func (m *Model) loadCheckpoint(fsys fs.FS, declared []params.Declared) error {
	for _, name := range modelfile.FindCheckpoint(fsys, m.Graph) {
		arrays, err := readCheckpoint(fsys, name)
		if err != nil {
			return inFile(name, err)
		}
		for _, param := range declared {
			array := arrays[param.Name]
			if array == nil {
				continue
			}
			if !param.Type.Admits(ir.ConstOf(array)) {
				return inFile(name, fmt.Errorf("it holds %v for %s, which the program declares as %v", array, param.Name, param.Type))
			}
			m.Program.Params[param.Name], m.Weights = array, cmp.Or(m.Weights, name)
		}
	}
	return nil
}

func readCheckpoint(fsys fs.FS, name string) (map[string]*tensor.Tensor, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is not a regular file")
	}
	if err := memory.Check(2 * int(info.Size())); err != nil { // for the file, and the arrays that are copied out of it
		return nil, err
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	return params.ReadCheckpoint(data)
}
