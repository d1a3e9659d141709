package main

import "io"

type printCommand struct {
	modelArg
	passFlags
}

func (p *printCommand) Run(c *console) error {
	model, err := p.load(c, p.Model)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.out, model.String())
	return err
}
