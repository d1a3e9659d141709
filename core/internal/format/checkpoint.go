package format

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/files/modelfile"
)

// loadCheckpoint reads the weights and the optimizer's state that paddle.static.save writes beside a training program.
// It passes over arrays that the program does not name, such as those of a layer's state_dict.
func (m *Model) loadCheckpoint(fsys fs.FS, declared []params.Declared) error {
	for _, name := range modelfile.FindCheckpoint(fsys, m.Graph) {
		err := withFile(fsys, name, func(file *openFile) error {
			if err := memory.Check(2 * int(file.size)); err != nil {
				return err
			}
			data := make([]byte, file.size)
			if _, err := io.ReadFull(file, data); err != nil {
				return err
			}
			arrays, err := params.ReadCheckpoint(data)
			for _, param := range declared {
				array := arrays[param.Name]
				if array == nil {
					continue
				}
				if !param.Type.Admits(ir.ConstOf(array)) {
					return fmt.Errorf("it holds %v for %s, which the program declares as %v", array, param.Name, param.Type)
				}
				m.Program.Params[param.Name], m.Weights = array, cmp.Or(m.Weights, name)
			}
			return err
		})
		if err != nil {
			return inFile(name, err)
		}
	}
	return nil
}
