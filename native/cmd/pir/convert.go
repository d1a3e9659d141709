package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pir/pir/core"
)

type convertCommand struct {
	modelArg
	Out string `arg:"" help:"The graph file to write: .json, .pdmodel or .pir. The weights go beside it."`
	passFlags
	shapeFlag
	Feed  []string `placeholder:"NAME" sep:"none" help:"Cut the model before this value, which becomes a feed. Repeatable."`
	Fetch []string `placeholder:"NAME" sep:"none" help:"Cut the model after this value, which becomes a fetch. Repeatable."`
}

func (v *convertCommand) Run(c *console) error {
	if err := checkGraphName(v.Out); err != nil {
		return err
	}
	model, err := core.Load(v.Model, v.customOps...)
	if err != nil {
		return err
	}
	if len(v.Feed)+len(v.Fetch) > 0 {
		if err := model.Cut(v.Feed, v.Fetch); err != nil {
			return err
		}
	}
	if err := v.fix(model); err != nil {
		return err
	}
	if err := v.rewrite(c, model); err != nil {
		return err
	}
	return core.Save(model, v.Out)
}

func checkGraphName(path string) error {
	if !slices.Contains([]string{".json", ".pdmodel", ".pir"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%w: %s must end in .json, .pdmodel or .pir", errUsage, path)
	}
	return nil
}
