package main

import (
	"io"

	"github.com/pir/pir/core"
)

type printCommand struct {
	modelArg
	passFlags
}

func (p *printCommand) Run(c *console) error {
	model, err := core.Load(p.Model, p.customOps...)
	if err != nil {
		return err
	}
	if err := p.rewrite(c, model); err != nil {
		return err
	}
	_, err = io.WriteString(c.out, model.String())
	return err
}
