package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/onnx"
)

// onnxFlags belongs to convert.
type onnxFlags struct {
	Opset        count `placeholder:"N" help:"The version of the operator set, from 13 to 21 (default: 17, or a later one if an op needs it)."`
	ExternalData bool  `help:"Put the weights in OUT.data, as is done anyway past 2 GiB."`
}

func isONNX(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

func (f *onnxFlags) validateOut(path string) error {
	switch {
	case isONNX(path) && f.Opset != 0 && (f.Opset < onnx.MinOpset || f.Opset > onnx.MaxOpset):
		return fmt.Errorf("--opset is %d, want %d to %d", f.Opset, onnx.MinOpset, onnx.MaxOpset)
	case isONNX(path):
		return nil
	case checkGraphName(path) != nil:
		return fmt.Errorf("%s must end in .json, .pdmodel, .pir or .onnx", path)
	case *f != onnxFlags{}:
		return errors.New("--opset and --external-data need an OUT that ends in .onnx")
	}
	return nil
}

func (f *onnxFlags) saveONNX(c *console, model *core.Model, path string, shapes []inputShape) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	return onnx.Save(model, path, onnx.Options{Opset: int(f.Opset), Dims: namedDims(shapes), ExternalData: f.ExternalData})
}
