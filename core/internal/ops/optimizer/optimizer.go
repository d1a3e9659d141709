// Package optimizer declares the ops that update parameters from their gradients, and those of loss scaling.
// Each is a decomposition into element-wise ops, which the passes fuse.
package optimizer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	defs := []declare.Op{checkFiniteAndUnscale, updateLossScaling, dgcClipByNorm}
	for _, o := range slices.Concat(descents, adams, adaptives) {
		defs = append(defs, o.declare())
	}
	return defs
}

type term = prim.Term

// An optimizer is a row from which an op is declared. Its operands and results have the same names in every row,
// whatever Paddle calls them, since only their positions are saved.
type optimizer struct {
	// name ends in an underscore if the op overwrites the operands that it updates.
	name string
	// tensors lists the operands. A ? marks an optional one.
	tensors string
	attrs   string
	// updates lists the operands of which the results are new versions.
	updates string
	// merged says that the op takes a list for each operand, and updates one parameter for each item.
	merged bool
	traits op.Traits
	// legacy gives the names that differ in a ProgramDesc. It is nil if Paddle 2.6 lacks the op.
	legacy op.Names
	rule   func(s step)
}

// scalarOperands hold one element, whatever the parameter's shape is.
var scalarOperands = strings.Fields("skip_update current_step nranks num_accumulates old_num_accumulates num_updates")

func (o optimizer) declare() declare.Op {
	kind := "Tensor"
	if o.merged {
		kind = "Tensor[]"
	}
	var params, results []string
	for operand := range strings.FieldsSeq(o.tensors) {
		name, optional := strings.CutSuffix(operand, "?")
		spelling := kind
		if name == "skip_update" {
			spelling = "Tensor"
		}
		if optional {
			spelling += "?"
		}
		params = append(params, spelling+" "+name)
	}
	inPlace := op.Names{}
	for name := range strings.FieldsSeq(o.updates) {
		results, inPlace[name+"_out"] = append(results, strings.TrimPrefix(kind+" ", "Tensor ")+name+"_out"), name
	}
	def := declare.Op{
		Signature: fmt.Sprintf("%s(%s, %s) -> %s", o.name, strings.Join(params, ", "), o.attrs, strings.Join(results, ", ")),
		Traits:    o.traits, Trains: true, InferMeta: o.infer, Decompose: prim.Many(o.decompose),
	}
	name, overwrites := strings.CutSuffix(o.name, "_")
	if overwrites {
		def.InPlace = inPlace
	}
	if o.legacy != nil {
		def.Legacy = []declare.Legacy{{Type: name, Names: o.legacy, Export: refuseExport}}
	}
	return def
}

func refuseExport(_ *op.Args, m *legacy.Export) {
	m.Refuse("it would update a copy of its parameter; save a training program as .json")
}

func (o optimizer) infer(m *op.Meta) error {
	params := m.Type("param").Tensors()
	for _, p := range m.Schema.Params {
		if p.Role > op.TensorList || !m.Has(p.Name) {
			continue
		}
		items := m.Type(p.Name).Tensors()
		if len(items) != len(params) && (len(items) != 1 || p.Name != "learning_rate" && p.Name != "skip_update") {
			return fmt.Errorf("%s has %d tensors, want one for each of the %d parameters", p.Name, len(items), len(params))
		}
		for i, item := range items[:min(len(items), len(params))] {
			if err := checkOperand(m, p.Name, item, params[i]); err != nil {
				return err
			}
		}
	}
	for name := range strings.FieldsSeq(o.updates) {
		m.SetType(name+"_out", m.Type(name).Bare())
	}
	return nil
}

// checkOperand wants a value for each element of the parameter, or where that has a meaning, one for all.
func checkOperand(m *op.Meta, name string, operand, param ir.Type) error {
	single, alike := infermeta.Agree(operand.Shape.Len(), 1), operand.Shape.Admits(param.Shape)
	switch {
	case name == "param" && !tensor.Floats.Has(operand.DType):
		return fmt.Errorf("param is %v, want floats", operand.DType)
	case m.Schema.Param("index") != nil && (name == "grad" || name == "index"), name == "learning_rate_range", name == "etas":
	case slices.Contains(scalarOperands, name) && !single:
		return fmt.Errorf("%s has the shape %v, want one element", name, operand.Shape)
	case !alike && (!single || name == "grad"):
		return fmt.Errorf("%s has the shape %v, want the parameter's, %v", name, operand.Shape, param.Shape)
	}
	return nil
}

func (o optimizer) decompose(in prim.Args) []term {
	names := strings.Fields(o.updates)
	lists := make([][]term, len(names))
	for item := range in.Type("param").Tensors() {
		s := step{Args: in, item: item, updated: map[string]term{}}
		o.rule(s)
		for i, name := range names {
			if in.Has(name) {
				lists[i] = append(lists[i], s.result(name))
			}
		}
	}
	results := make([]term, len(names))
	for i, name := range names {
		if in.Has(name) && o.merged {
			results[i] = in.Vector(lists[i])
		} else if in.Has(name) {
			results[i] = lists[i][0]
		}
	}
	return results
}

// A step is the update of one parameter.
type step struct {
	prim.Args
	item    int
	updated map[string]term
}

// stored returns an operand, or this parameter's item of it.
func (s step) stored(name string) term {
	if s.Type(name).Kind != ir.Vector {
		return s.In(name)
	}
	items := s.List(name)
	if len(items) == 0 { // the builder has failed
		return s.In(name)
	}
	return items[min(s.item, len(items)-1)]
}

func (s step) takes(name string) bool { return s.Schema.Param(name) != nil && s.Has(name) }

// mastered reports whether the parameter has a copy in higher precision, which is the one that counts.
func (s step) mastered() bool { return s.takes("master_param") && s.Bool("multi_precision") }

// dtype is the one in which the step is computed.
func (s step) dtype() tensor.DType {
	return lowering.ComputeType(s.Type("param").Tensors()[s.item].DType)
}

// get returns an operand as it was before the step. One with a single element does not raise the parameter's rank.
func (s step) get(name string) term {
	if name == "param" && s.mastered() {
		name = "master_param"
	}
	x := s.stored(name).As(s.dtype())
	if x.Rank() > s.Type("param").Tensors()[s.item].Rank() && x.Value.Type.Shape.Len() <= 1 {
		return x.ReshapeTo()
	}
	return x
}

// set gives an operand its new value, and returns that.
func (s step) set(name string, value term) term {
	if s.updated[name] = value; name == "param" && s.mastered() {
		s.updated["master_param"] = value
	}
	return value
}

// number returns an attribute, which may be a mutable one.
func (s step) number(name string) term { return s.Number(name, s.dtype()) }

// average moves a running average towards a sample, and returns it. Decay is the share of the old value.
func (s step) average(name string, decay, sample term) term {
	return s.set(name, s.get(name).Mul(decay).Add(sample.Mul(decay.From(1))))
}

// descend moves the parameter against a direction, at the learning rate.
func (s step) descend(direction term) {
	s.set("param", s.get("param").Sub(direction.Mul(s.get("learning_rate"))))
}

func (s step) result(name string) term {
	old := s.stored(name)
	value, changed := s.updated[name]
	if !changed {
		return old
	}
	if value = value.As(old.DType()); value.Rank() != old.Rank() {
		value = value.Reshape(old.Shape())
	}
	if s.takes("skip_update") {
		return s.In("skip_update").ReshapeTo().Choose(old, value)
	}
	return value
}

func sqrt(x term) term { return x.Map("sqrt") }

// norm returns the Euclidean length of a whole tensor.
func norm(x term) term { return sqrt(x.Square().Sum(x.Axes(), false)) }

// positive reports whether both numbers are above zero.
func positive(a, b term) term { return a.Zip("minimum", b).Is("greater_than", 0) }
