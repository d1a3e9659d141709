package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/modelfile"
)

type convertCommand struct {
	modelArg
	Out       string       `arg:"" writes:"graph,in-place" help:"The graph file to write: .json, .pdmodel or .pir, with the weights and the .yml file beside it, or .onnx."`
	Feed      []string     `placeholder:"[NAME=]VALUE" sep:"none" help:"Cut the model before this value, which becomes a feed of that name. Repeatable."`
	Fetch     []string     `placeholder:"[NAME=]VALUE" sep:"none" help:"Cut the model after this value, which becomes a fetch of that name. Repeatable."`
	Shape     []inputShape `placeholder:"NAME=1,3,640,640" sep:"none" help:"Fix an input's shape, and fold what that settles. Repeatable."`
	Weights   string       `enum:"float32,float16,bfloat16,int8" default:"float32" placeholder:"float16|bfloat16|int8" help:"Store the large float32 weights in this type."`
	onnxFlags `group:"ONNX:"`
	passFlags
}

var narrowTypes = map[string]tensor.DType{"float16": tensor.Float16, "bfloat16": tensor.BFloat16, "int8": tensor.Int8}

func (v *convertCommand) validate() error {
	return cmp.Or(v.validateOut(v.Out), v.passFlags.validate())
}

func (v *convertCommand) Run(c *console) error {
	model, err := core.Load(v.Model, v.customOps...)
	if err != nil {
		return err
	}
	if len(v.Feed)+len(v.Fetch) > 0 {
		if err := model.Cut(v.Feed, v.Fetch); err != nil {
			return err
		}
	}
	if err := fixShapes(model, v.Shape); err != nil {
		return err
	}
	if err := v.rewrite(c, model); err != nil {
		return err
	}
	if len(v.Shape) > 0 { // after the passes, since a decomposition reads shapes too
		if err := model.FoldShapes(); err != nil {
			return err
		}
	}
	if dtype, narrow := narrowTypes[v.Weights]; narrow {
		if err := model.NarrowWeights(dtype); err != nil {
			return err
		}
	}
	if isONNX(v.Out) {
		return v.saveONNX(c, model, v.Out, v.Shape)
	}
	name, settings, err := readSettings(model.GraphFile)
	if err = cmp.Or(c.ctx.Err(), err); err != nil {
		return err
	}
	return core.SaveWithSettings(model, v.Out, name, settings)
}

// readSettings returns the name and the contents of a graph's .yml file, if it has one.
func readSettings(graph string) (name string, contents []byte, err error) {
	fsys, graph, err := files.EnterTar(files.OS{}, graph)
	if err != nil {
		return "", nil, err
	}
	if name = modelfile.FindSettings(fsys, graph); name == "" {
		return "", nil, nil
	}
	contents, err = fs.ReadFile(fsys, name)
	return filepath.Base(name), contents, err
}

func checkGraphName(path string) error {
	if !slices.Contains([]string{".json", ".pdmodel", ".pir"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%s must end in .json, .pdmodel or .pir", path)
	}
	return nil
}
