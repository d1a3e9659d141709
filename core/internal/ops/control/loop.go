package control

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// The body of a while takes the loop values, and yields the next condition and the next values.
var loop = declare.Op{
	Signature: "while(Tensor cond, Any... x) -> Any... out",
	InferMeta: inferLoop,
	Symbolic:  symbolic.Loop,
	Kernels:   onHost(runLoop),
	Save:      saveLoop,
}

// Inference goes through a body again and again until the loop values' types settle. These limits keep its time
// linear in the program: past them, every dimension of a loop value is taken as unknown.
const (
	maxWidenings    = 4 // passes through one body
	maxWidenedDepth = 2 // levels of loops inside it
)

func inferLoop(m *op.Meta) error {
	carried := slices.Clone(m.Types("x"))
	for i, t := range carried {
		carried[i] = t.Bare()
	}
	passes := maxWidenings
	if loopDepth(m.Op) > 1+maxWidenedDepth {
		passes = 1
	}
	for pass := range passes {
		if pass == passes-1 {
			carried = unsized(carried)
		}
		yielded := m.InferRegion(0, carried)
		if len(yielded) == 0 {
			return errors.New("its body yields no condition")
		}
		next, err := joinAll(yielded[1:], carried)
		if err != nil {
			return err
		}
		m.SetList("out", next)
		if slices.EqualFunc(next, carried, sameType) {
			break
		}
		carried = next
	}
	return wantOne("cond", m.Type("cond"))
}

// loopDepth returns how deep loops nest in an op, itself included.
func loopDepth(o *ir.Op) int {
	depth := 0
	for _, region := range o.Regions() {
		for inner := range region.Block().Ops() {
			depth = max(depth, loopDepth(inner))
		}
	}
	if o.Name == WhileOp {
		depth++
	}
	return depth
}

func unsized(types []ir.Type) []ir.Type {
	types = slices.Clone(types)
	for i, t := range types {
		types[i].Shape, types[i].Items = infermeta.UnknownShape(t.Rank()), unsized(t.Items)
	}
	return types
}

func sameType(a, b ir.Type) bool {
	return a.DType == b.DType && slices.Equal(a.Shape, b.Shape) && slices.EqualFunc(a.Items, b.Items, sameType)
}

func runLoop(c *op.Call) error {
	cond, carried := op.Datum{Tensor: c.Tensor("cond")}, c.Data("x")
	for {
		again, err := truth(cond)
		if !again {
			c.SetData("out", carried)
			return err
		}
		c.Checkpoint()
		yielded, err := c.RunRegion(0, carried...)
		if err != nil {
			return err
		}
		cond, carried = yielded[0], yielded[1:]
	}
}

// saveLoop labels a first value with the rank that the body gives it, as Paddle does: its verifier wants them equal.
func saveLoop(b *ir.Builder, in *op.Args) ir.Named {
	first := slices.Clone(in.Op.Operands()[1:])
	for i, v := range first {
		if last := in.Op.Result(i).Type; last.Kind == ir.Tensor && last.Rank() != v.Type.Rank() {
			first[i] = b.Value("assign", v)
			first[i].Type = last
		}
	}
	return ir.Named{"x": first}
}
