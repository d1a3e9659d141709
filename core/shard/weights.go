package shard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/internal/rules/strided"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// weights keeps the parameters of the rank's program.
type weights struct {
	// uncut has the model's own, by name, and pieces the ops that read what has been cut from each.
	uncut  map[string]*spread
	pieces map[string][]*ir.Op
}

// parameter adds a weight to the rank's program, whole. Unless something reads it so, it is removed later.
func (p *partitioner) parameter(o *ir.Op, name string) *spread {
	if p.uncut[name] == nil {
		clone := ir.Mapping{}.Clone(o)
		p.body.Insert(clone, p.body.First())
		p.uncut[name] = newSpread(o.Result(0).Type, p.replicated(), clone.Result(0))
		if o.Result(0).Type.Kind == ir.Tensor && o.Result(0).Type.Shape.Known() {
			p.uncut[name].weight = name
		}
	}
	return p.uncut[name]
}

// weightPiece cuts a weight now, so that the rank need not hold the rest. It has no name until nameWeights.
func (p *partitioner) weightPiece(t *spread, want layout) *ir.Value {
	whole := t.versions[0].local
	cuts := slices.Clone(want)
	for dim := range cuts {
		if cuts[dim].kind == partial {
			cuts[dim] = Replicated()
		}
	}
	if slices.Equal(cuts, p.replicated()) {
		return p.narrow(whole, cuts, want)
	}
	pieceType := ir.TensorOf(t.whole.DType, cuts.pieceOf(p.coordinate, t.whole.Shape)...)
	if t.whole.Const != nil {
		pieceType = ir.ConstOf(p.cut(t.whole.Const, cuts))
	}
	piece := ir.NewOp(ir.ParameterOp, nil, maps.Clone(whole.Op().Attrs), pieceType)
	p.body.Insert(piece, whole.Op().Next())
	p.pieces[t.weight] = append(p.pieces[t.weight], piece)
	return p.narrow(piece.Result(0), cuts, want)
}

// cut copies the rank's piece, so that the whole can be freed.
func (at coordinate) cut(whole *tensor.Tensor, l layout) *tensor.Tensor {
	window := strided.Over(whole.Shape())
	for axis, size := range l.pieceOf(at, whole.Shape()) {
		index, _ := l.part(at, axis)
		window = window.Narrow(axis, index*size, size)
	}
	piece := tensor.Must(tensor.Zeros(whole.DType(), window.Shape...)) // it is smaller than one that exists
	strided.Move(piece, strided.Over(window.Shape), whole, window)
	return piece
}

// nameWeights gives a weight's name to its first piece, unless the whole is needed too. Others are NAME.piece_N.
func (p *partitioner) nameWeights(params map[string]*tensor.Tensor) error {
	for _, name := range slices.Sorted(maps.Keys(p.pieces)) {
		whole := p.uncut[name].versions[0].local.Op()
		for i, piece := range p.pieces[name] {
			pieceName := name
			if i > 0 || whole.Erase() != nil {
				pieceName = fmt.Sprintf("%s.piece_%d", name, i)
			}
			if pieceName != name && p.uncut[pieceName] != nil {
				return fmt.Errorf("a piece of %s needs the name %s, which another parameter has", name, pieceName)
			}
			piece.Attrs["parameter_name"] = ir.String(pieceName)
			if contents := piece.Result(0).Type.Const; contents != nil {
				params[pieceName] = contents
			}
		}
	}
	return nil
}
