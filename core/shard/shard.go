// Package shard divides a model among the ranks of a mesh. A [Plan] places some of its tensors; each op's rule
// carries that through the program, and collectives are inserted where an op needs more than a rank has.
package shard

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/passes"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// Plan says how to divide a model.
type Plan struct {
	// Mesh arranges the ranks.
	Mesh Mesh
	// Placements has, for some tensors, a placement along each dimension of the mesh. A key names a parameter, an
	// input, an output, a legacy variable, or a value of the text form ("%12"). Other tensors follow from these.
	//
	// Every rank is fed whole inputs. It gives whole outputs too, except those that are named here.
	Placements map[string][]Placement
}

// Apply returns the model of one rank, which has only that rank's pieces of the weights. The ranks' models must
// run together, with the rings of [Mesh.Rings]. The given model is left as it is.
//
// The sizes that the inputs declare are relied on, and so are fixed: [core.Model.FixInput] can open them beforehand.
func (p Plan) Apply(model *core.Model, rank int) (*core.Model, error) {
	if err := p.Mesh.check(rank); err != nil {
		return nil, err
	}
	local := model.Clone()
	for _, input := range local.Inputs() {
		if err := local.FixInput(input.Name, input.Shape...); err != nil {
			return nil, err
		}
	}
	planned, err := p.layouts(local)
	if err != nil {
		return nil, err
	}
	pass := rewrite.Pass{Name: "shard", Run: func(c *rewrite.Context) error { return partition(c, coordinate{p.Mesh, rank}, planned) }}
	c := &rewrite.Context{Program: local.Program, Registry: local.Registry}
	// Dead code goes first as well, since collectives that served it could not be removed.
	if err := c.Run(passes.Functionalize, passes.DeadCode, pass, passes.DeadCode, passes.Isolate(model.Program)); err != nil {
		return nil, err
	}
	return local, nil
}

// layouts checks the placements, and finds the values that they are for.
func (p Plan) layouts(model *core.Model) (map[*ir.Value]layout, error) {
	planned, ends := map[*ir.Value]layout{}, namedEnds(model)
	for _, name := range slices.Sorted(maps.Keys(p.Placements)) {
		values := ends[name]
		if values == nil {
			v, err := model.Find(name)
			if err != nil {
				return nil, fmt.Errorf("cannot place %s: the model has no parameter, input, output or value of that name", name)
			}
			values = []*ir.Value{v}
		}
		for _, v := range values {
			l, err := newLayout(p.Mesh, v.Type, p.Placements[name])
			if err != nil {
				return nil, fmt.Errorf("cannot place %s, of type %v, as %v: %w", name, v.Type, p.Placements[name], err)
			}
			if other := planned[v]; other != nil && !slices.Equal(other, l) {
				return nil, fmt.Errorf("cannot place %s as %v: under another name it is %v", name, l, other)
			}
			planned[v] = l
		}
	}
	return planned, nil
}

// namedEnds returns the results of the ops that name parameters, inputs and outputs.
// An output that has the name of an input or a parameter is left out.
func namedEnds(model *core.Model) map[string][]*ir.Value {
	ends := map[string][]*ir.Value{}
	for o := range model.Body.Walk() {
		name, isEnd := o.ParameterName()
		if schema := model.Registry.Lookup(o.Name); schema != nil && schema.Traits.Has(op.Feed|op.Fetch) {
			port, _ := o.Attrs["name"].(ir.String)
			name, isEnd = string(port), schema.Traits.Has(op.Feed) || ends[string(port)] == nil
		}
		if isEnd {
			ends[name] = append(ends[name], o.Results()...)
		}
	}
	return ends
}
