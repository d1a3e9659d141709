package main

import "github.com/pir/pir/core"

type gradCommand struct {
	modelArg
	Out         string   `arg:"" writes:"graph" help:"The graph file to write: .json, .pdmodel or .pir. The weights go beside it."`
	Of          []string `placeholder:"NAME" sep:"none" help:"Give the gradient of this input or parameter, in place of those of the float inputs. Repeatable."`
	KeepOutputs bool     `help:"Also give the model's own outputs, in front of the gradients."`

	IgnoreStopGradient bool `help:"Differentiate through the values that the model marks with stop_gradient."`
	pluginFlag
}

func (g *gradCommand) validate() error { return checkGraphName(g.Out) }

func (g *gradCommand) Run(*console) error {
	model, err := core.Load(g.Model, g.customOps...)
	if err != nil {
		return err
	}
	backward, err := model.Gradient(core.GradientOptions{Of: g.Of, KeepOutputs: g.KeepOutputs, IgnoreStopGradient: g.IgnoreStopGradient})
	if err != nil {
		return err
	}
	return core.Save(backward, g.Out)
}
