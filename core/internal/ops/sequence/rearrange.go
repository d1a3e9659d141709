package sequence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// An arrangement says how rows of x make up a result.
type arrangement struct {
	// pieces are laid end to end.
	pieces []piece
	lod    [][]int
}

// A piece is rows from one of the tensors in x.
type piece struct {
	source int
	span
}

func (a *arrangement) take(s span) { a.pieces = append(a.pieces, piece{span: s}) }

func (a *arrangement) rows() (total int) {
	for _, p := range a.pieces {
		total += p.count
	}
	return total
}

// sequencesFrom returns the arrangement in which each span is a sequence.
func sequencesFrom(spans []span) arrangement {
	a := arrangement{lod: [][]int{offsetsOf(spans)}}
	for _, s := range spans {
		a.take(s)
	}
	return a
}

// A rearrangement is an op that only moves rows. Infer-meta and the kernel both ask it which.
type rearrangement struct {
	signature string
	legacy    declare.Legacy
	// reads names the operands whose contents arrange needs.
	reads   []string
	arrange func(in *op.Args) (arrangement, error)
	// sameRows says that the result has the shape of x, whatever the LoD.
	sameRows bool
	// padded says that the rows of x lie along its first two dimensions.
	padded bool
}

func rearrangements() []declare.Op {
	var defs []declare.Op
	for _, r := range []rearrangement{
		{signature: "sequence_expand(Tensor x, Tensor y, int ref_level = -1)", legacy: declare.Legacy{Type: "sequence_expand"}, arrange: expand},
		{signature: "legacy.sequence_expand_as(Tensor x, Tensor y)", legacy: declare.Legacy{Type: "sequence_expand_as"}, arrange: expandAs},
		{signature: "legacy.sequence_concat(Tensor[] x)", legacy: declare.Legacy{Type: "sequence_concat"}, arrange: concat},
		{
			signature: "legacy.sequence_reverse(Tensor x)", legacy: declare.Legacy{Type: "sequence_reverse", Names: op.Names{"out": "Y"}},
			arrange: reverse, sameRows: true,
		},
		{
			signature: "legacy.sequence_slice(Tensor x, Tensor offset, Tensor length)", legacy: declare.Legacy{Type: "sequence_slice"},
			reads: []string{"offset", "length"}, arrange: slice,
		},
		{
			signature: "legacy.sequence_erase(Tensor x, int[] tokens)", legacy: declare.Legacy{Type: "sequence_erase"},
			reads: []string{"x"}, arrange: erase,
		},
		{
			signature: "legacy.sequence_unpad(Tensor x, Tensor length)", legacy: declare.Legacy{Type: "sequence_unpad"},
			reads: []string{"length"}, arrange: unpad, padded: true,
		},
	} {
		defs = append(defs, declare.Op{
			Signature: r.signature + " -> out", Legacy: []declare.Legacy{r.legacy},
			InferMeta: r.infer, Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, r.run)},
		})
	}
	return defs
}

func sources(in *op.Args) []ir.Type {
	if in.Type("x").Kind == ir.Vector {
		return in.Types("x")
	}
	return []ir.Type{in.Type("x")}
}

// rowShape returns the shape that every row of x has.
func (r rearrangement) rowShape(in *op.Args) (tensor.Shape, error) {
	x, leading := sources(in), 1
	if r.padded {
		leading = 2
	}
	if len(x) == 0 || x[0].Rank() < leading {
		return nil, fmt.Errorf("x is %v, want a rank of at least %d", in.Type("x"), leading)
	}
	row := x[0].Shape[leading:]
	for _, t := range x[1:] {
		if t.DType != x[0].DType || t.Rank() == 0 || !t.Shape[1:].Admits(row) {
			return nil, fmt.Errorf("x holds %v and %v, want rows of one type", x[0], t)
		}
	}
	if r.padded && len(row) == 0 {
		row = tensor.Shape{1}
	}
	return row, nil
}

func (r rearrangement) infer(m *op.Meta) error {
	row, err := r.rowShape(m.Args)
	if err != nil {
		return err
	}
	shape := append(tensor.Shape{tensor.Unknown}, row...)
	if r.sameRows {
		shape = m.Shape("x")
	}
	var a arrangement
	if m.Known(r.reads...) && !slices.ContainsFunc(sources(m.Args), func(t ir.Type) bool { return !t.Shape.Known() }) {
		if a, err = r.arrange(m.Args); err == nil {
			shape = infermeta.With(shape, 0, a.rows())
		} else if !errors.Is(err, errNoLoD) {
			return err
		}
	}
	setDivided(m, "out", sources(m.Args)[0].DType, shape, a.lod...)
	return nil
}

func (r rearrangement) run(c *op.Call) error {
	a, err := r.arrange(c.Args)
	if err != nil {
		return err
	}
	x := c.Tensors("x")
	if x == nil {
		x = []*tensor.Tensor{c.Tensor("x")}
	}
	out := c.Result("out")
	size, rest := out.Shape()[1:].Len()*out.DType().Size(), out.Bytes()
	for _, p := range a.pieces {
		rest = rest[copy(rest, x[p.source].Bytes()[p.start*size:][:p.count*size]):]
	}
	return nil
}
