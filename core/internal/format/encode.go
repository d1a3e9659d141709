package format

import (
	"fmt"
	"io"
	"strings"

	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/internal/format/pirjson"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/format/translate"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files/modelfile"
)

// File is one file of a model that is ready to be saved.
type File struct {
	Name string
	// Write fails only if the writer does.
	Write func(io.Writer) error
}

// Encode returns the graph file of that name, in the format that its extension stands for, and then the weights file
// beside it, unless the program has no weights. It does not change the program.
func Encode(program *ir.Program, registry *op.Registry, name string) ([]File, error) {
	encode := encoders[modelfile.Extension(name)]
	if encode == nil {
		return nil, fmt.Errorf("the extension is %q, want %s, %s or %s", modelfile.Extension(name), modelfile.JSONExt, modelfile.LegacyExt, modelfile.TextExt)
	}
	if err := program.Verify(nil); err != nil {
		return nil, err
	}
	program = program.Clone()
	if err := program.Infer(registry); err != nil {
		return nil, err
	}
	graph, err := encode(program, registry)
	if err != nil {
		return nil, err
	}
	files := []File{{Name: name, Write: func(w io.Writer) error {
		_, err := w.Write(graph)
		return err
	}}}
	weights, err := weightsInOrder(program)
	if err != nil {
		return nil, err
	}
	if len(weights) > 0 {
		files = append(files, File{Name: modelfile.WeightsPath(name), Write: func(w io.Writer) error { return params.Write(w, weights) }})
	}
	return files, nil
}

// encoders holds, by extension, the function that gives a graph file's contents. It may change the program.
var encoders = map[string]func(*ir.Program, *op.Registry) ([]byte, error){
	modelfile.TextExt: func(program *ir.Program, _ *op.Registry) ([]byte, error) { return []byte(program.String()), nil },
	modelfile.JSONExt: func(program *ir.Program, registry *op.Registry) ([]byte, error) {
		if err := conform(program, registry); err != nil {
			return nil, err
		}
		return pirjson.Write(program)
	},
	modelfile.LegacyExt: func(program *ir.Program, registry *op.Registry) ([]byte, error) {
		if err := makePortable(program, registry); err != nil {
			return nil, fmt.Errorf("cannot save for Paddle 2.6.2: %w", err)
		}
		desc, err := translate.ToLegacy(program, registry)
		if err != nil {
			return nil, err
		}
		return programdesc.Write(desc), nil
	},
}

// weightsInOrder returns all the weights that the program reads, or none if it was loaded without them.
func weightsInOrder(program *ir.Program) ([]*tensor.Tensor, error) {
	var weights []*tensor.Tensor
	var missing []string
	for _, param := range parameters(program) {
		if t := program.Params[param.Name]; t != nil {
			weights = append(weights, t)
		} else {
			missing = append(missing, param.Name)
		}
	}
	if len(weights) > 0 && len(missing) > 0 {
		return nil, fmt.Errorf("%d of the parameters lack their weights: %.200s", len(missing), strings.Join(missing, ", "))
	}
	return weights, nil
}
