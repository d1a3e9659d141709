package control

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

var branch = declare.Op{
	Signature: "if(Tensor cond) -> Any... out",
	InferMeta: func(m *op.Meta) error {
		results, err := joinAll(m.InferRegion(0, nil), m.InferRegion(1, nil))
		m.SetList("out", results)
		return errors.Join(wantOne("cond", m.Type("cond")), err)
	},
	Symbolic: symbolic.Branch,
	Kernels: onHost(func(c *op.Call) error {
		region := 1
		if c.Bool("cond") {
			region = 0
		}
		results, err := c.RunRegion(region)
		c.SetData("out", results)
		return err
	}),
}

// pyLayer is a PyLayer of Python. A saved one has only its forward part, whose body reads the operands from outside.
var pyLayer = declare.Op{
	Signature: "pylayer(Any... x) -> Any... out",
	InferMeta: func(m *op.Meta) error {
		m.SetList("out", m.InferRegion(0, nil))
		return nil
	},
	Symbolic: symbolic.Inline,
	Kernels: onHost(func(c *op.Call) error {
		results, err := c.RunRegion(0)
		c.SetData("out", results)
		return err
	}),
}

// select_input gives the operand of x whose position is in mask.
var selectInput = declare.Op{
	Signature: "select_input(Tensor mask, Any... x) -> Any out",
	Legacy:    []declare.Legacy{{Type: "select_input"}},
	InferMeta: inferSelect,
	Symbolic:  dimsSelect,
	Kernels: onHost(func(c *op.Call) error {
		i, err := selected(c.Args)
		if err != nil {
			return err
		}
		if chosen := c.Data("x")[i]; chosen.Tensor != nil {
			c.Set("out", chosen.Tensor)
		} else {
			c.SetList("out", chosen.List)
		}
		return nil
	}),
	Gradient: gradSelect,
	Save:     saveSelect,
}

func inferSelect(m *op.Meta) error {
	choices := m.Types("x")
	if len(choices) == 0 {
		return errors.New("it has nothing to select from")
	}
	likely := choices[max(slices.IndexFunc(choices, m.Declared("out").Admits), 0)]
	joined, alike := likely, true
	for _, choice := range choices {
		joined = join(joined, choice)
		alike = alike && choice.Admits(likely) && choice.LoD == nil
	}
	if !alike && m.Known("mask") {
		i, err := selected(m.Args)
		if err != nil {
			return err
		}
		joined = choices[i]
	}
	m.SetType("out", joined)
	return wantOne("mask", m.Type("mask"))
}

func selected(in *op.Args) (int, error) {
	i, choices := in.Int("mask"), len(in.Types("x"))
	if i < 0 || i >= choices {
		return 0, fmt.Errorf("mask is %d, want 0 to %d", i, choices-1)
	}
	return i, nil
}

// saveSelect gives the choices one dtype, as Paddle 3 wants. Where a variable is set on one path only,
// Paddle 2 has a constant of any dtype hold its place on the other.
func saveSelect(b *ir.Builder, in *op.Args) ir.Named {
	if slices.Contains(in.Op.Operands(), nil) {
		b.Fail(errors.New("one of its choices is absent"))
		return nil
	}
	choices, out := slices.Clone(in.Op.Operands()[1:]), in.Op.Result(0)
	if i := slices.IndexFunc(choices, func(v *ir.Value) bool { return v.Type.Const == nil }); i >= 0 {
		out.Type.DType = choices[i].Type.DType
	}
	for i, choice := range choices {
		if choice.Type.Const != nil && choice.Type.DType != out.Type.DType {
			choices[i] = b.Value("cast", choice, out.Type.DType)
		}
	}
	return ir.Named{"x": choices}
}

func dimsSelect(o *symbolic.Op) {
	o.Single("mask")
	choices, mask := o.Operands("x"), o.Number("mask").Int()
	chosen := choices[0]
	for i, choice := range choices[1:] {
		chosen = symbolic.Either(dim.Eq(mask, dim.Of(i+1)), choice, chosen)
	}
	o.SetValue("out", chosen)
}
