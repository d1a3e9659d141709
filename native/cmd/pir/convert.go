package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pir/pir/core"
)

type convertCommand struct {
	modelArg
	Out   string   `arg:"" help:"The graph file to write: .json, .pdmodel or .pir. The weights go beside it."`
	Feed  []string `placeholder:"NAME" sep:"none" help:"Cut the model before this value, which becomes a feed. Repeatable."`
	Fetch []string `placeholder:"NAME" sep:"none" help:"Cut the model after this value, which becomes a fetch. Repeatable."`
	shapeFlag
	passFlags
}

func (v *convertCommand) validate() error {
	return cmp.Or(checkGraphName(v.Out), v.passFlags.validate())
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
		return fmt.Errorf("%s must end in .json, .pdmodel or .pir", path)
	}
	return nil
}
