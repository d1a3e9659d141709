// Package backward declares the *_grad ops of the programs that Paddle saves. None has a rule or a kernel of its own:
// each decomposes into what the gradient of its forward op builds.
package backward

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/autodiff"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

const suffix = "_grad"

// Defs returns the declarations for the forward ops in a registry.
func Defs(registry *op.Registry) []op.Def {
	defs := []op.Def{einsumGrad(registry)}
	for _, f := range forms {
		for name := range strings.FieldsSeq(f.forwards) {
			g := gradientOp{f, registry, registry.Lookup(name)}
			defs = append(defs, op.Def{Signature: g.signature(), Traits: op.Unsaved, InferMeta: g.infer, Decompose: g.decompose})
		}
	}
	return defs
}

// gradientOp is the *_grad op of one forward op.
type gradientOp struct {
	form
	registry *op.Registry
	forward  *op.Schema
}

// dropped lists the forward parameters that Paddle does not pass on, and that have no default to stand for them.
var dropped = map[string][]string{
	"cast": {"dtype"}, "reshape": {"shape"}, "flatten": {"start_axis", "stop_axis"}, "split_with_num": {"num"},
	"set_value": {"starts", "ends", "steps", "axes"}, "crop": {"shape"},
}

func (g gradientOp) name() string { return strings.TrimPrefix(g.forward.Name, "pd_op.") }

func (g gradientOp) signature() string {
	var params, results []string
	optional := "" // of several gradients, Paddle leaves out those that it does not have
	if len(g.seeds()) > 1 {
		optional = "?"
	}
	for name := range strings.FieldsSeq(g.tensors) {
		if result, isGradient := strings.CutPrefix(name, "@"); isGradient {
			params = append(params, g.spelling(result)+optional+" "+result+suffix)
		} else {
			params = append(params, g.spelling(name)+"? "+name)
		}
	}
	for i, declaration := range declarations(g.forward.Signature) {
		if p := g.forward.Params[i]; p.Role >= op.Mutable && !slices.Contains(dropped[g.name()], p.Name) {
			params = append(params, declaration)
		}
	}
	for name := range strings.FieldsSeq(g.gives) {
		results = append(results, strings.TrimPrefix(g.spelling(name)+" ", "Tensor ")+name+suffix)
	}
	return g.name() + suffix + "(" + strings.Join(params, ", ") + ") -> " + strings.Join(results, ", ")
}

// spelling returns the type of a forward operand or result.
func (g gradientOp) spelling(name string) string {
	if p := g.forward.Param(name); p != nil {
		return p.Type
	}
	if g.forward.Results[g.forward.ResultIndex(name)].Role == op.TensorList {
		return "Tensor[]"
	}
	return "Tensor"
}

// seeds returns the names of the forward results whose gradients come in.
func (g gradientOp) seeds() []string {
	return strings.Fields(strings.ReplaceAll(g.tensors[strings.Index(g.tensors, "@"):], "@", ""))
}

func (g gradientOp) seed() string { return g.seeds()[0] }

// operand returns a forward operand, its stand-in, or nothing if it is optional and absent.
func (g gradientOp) operand(in prim.Args, p *op.Param) prim.Term {
	switch {
	case in.Schema.Param(p.Name) != nil && in.Has(p.Name):
		return in.In(p.Name)
	case p.Optional && (in.Schema.Param(p.Name) != nil || !slices.Contains(strings.Fields(g.gives), p.Name)):
		return prim.Term{}
	case g.standIn != nil:
		return g.standIn(in, p.Name)
	}
	return in.In(g.seed() + suffix)
}

func (g gradientOp) infer(m *op.Meta) error {
	in := prim.Aside(m, g.registry)
	for name := range strings.FieldsSeq(g.gives) {
		if operand := g.operand(in, g.forward.Param(name)); operand.Value != nil {
			m.SetType(name+suffix, operand.Value.Type.Bare())
		}
	}
	return in.B.Err()
}

// decompose builds the forward op and differentiates it. The results that Paddle passes on then replace its own,
// so that it is dead as a rule.
func (g gradientOp) decompose(b *ir.Builder, args *op.Args) []*ir.Value {
	in := prim.Args{Args: args, B: b}
	arguments, sources := g.arguments(in)
	forward := g.build(in, arguments)
	if forward == nil {
		return nil
	}
	var seeds []autodiff.Seed
	for _, name := range g.seeds() {
		if !args.Has(name + suffix) {
			continue
		}
		d := args.Value(name + suffix)
		seed := autodiff.Seed{Value: forward.Result(g.forward.ResultIndex(name)), Gradients: []*ir.Value{d}}
		if d.Type.Kind == ir.Vector {
			seed.Gradients = b.Split(d)
		}
		seeds = append(seeds, seed)
	}
	gradients, err := autodiff.Gradients(b, g.registry, withCombines(forward), slices.Concat(sources...), seeds)
	if err != nil {
		return nil // the builder has it
	}
	for i, result := range g.forward.Results {
		if args.Schema.Param(result.Name) != nil && args.Has(result.Name) {
			forward.Result(i).ReplaceWith(args.Value(result.Name))
		}
	}
	results := make([]*ir.Value, len(sources))
	for i, tensors := range sources {
		switch {
		case len(tensors) == 0:
		case args.Schema.Results[i].Role == op.TensorList:
			results[i] = b.Combine(gradients[:len(tensors)]...)
		default:
			results[i] = gradients[0]
		}
		gradients = gradients[len(tensors):]
	}
	return results
}

// arguments returns those of the forward op, and for each result of this one the tensors whose gradients it holds,
// or none if nothing reads it. Each is a value of its own, though the op may read one value twice.
func (g gradientOp) arguments(in prim.Args) (arguments ir.Named, sources [][]*ir.Value) {
	arguments, gives := ir.Named{}, strings.Fields(g.gives)
	sources = make([][]*ir.Value, len(gives))
	for i, p := range g.forward.Params {
		if p.Role >= op.Mutable {
			if in.Schema.Param(p.Name) != nil {
				arguments[p.Name] = cmp.Or[any](in.Op.Attrs[p.Name], in.Value(p.Name))
			}
			continue
		}
		operand := g.operand(in, &g.forward.Params[i])
		if at := slices.Index(gives, p.Name); at >= 0 && operand.Value != nil && in.Op.Result(at).NumUses() > 0 {
			operand, sources[at] = copied(in, operand)
		}
		arguments[p.Name] = operand.Value
	}
	return arguments, sources
}

// copied returns a copy of a tensor or a vector, and the tensors in it. A gradient must be asked of those,
// since a decomposition reads past the vector.
func copied(in prim.Args, operand prim.Term) (prim.Term, []*ir.Value) {
	if operand.Value.Type.Kind != ir.Vector {
		operand = operand.Map("assign")
		return operand, []*ir.Value{operand.Value}
	}
	items := operand.Items()
	for i, item := range items {
		items[i] = item.Map("assign")
	}
	return in.Vector(items), prim.Values(items)
}

// withCombines returns the ops that make the vectors which an op reads, and then the op.
func withCombines(o *ir.Op) (ops []*ir.Op) {
	for _, v := range o.Operands() {
		if source := v.Op(); source != nil && source.Name == ir.CombineOp {
			ops = append(ops, source)
		}
	}
	return append(ops, o)
}

// build adds the forward op. What Paddle drops of it shows in the incoming gradient.
func (g gradientOp) build(in prim.Args, arguments ir.Named) *ir.Op {
	switch d := in.In(g.seed() + suffix); g.name() {
	case "cast":
		arguments["dtype"] = d.DType()
	case "split_with_num":
		arguments["num"] = len(d.Value.Type.Items)
	case "set_value": // which is not told the region, and passes the gradient on as it is
		return in.B.Op("assign", arguments["x"])
	case "crop":
		arguments["shape"] = d.Shape().Value
	case "expand_as":
		arguments["y"] = d.Value
	case "reshape", "flatten":
		return in.B.Op("reshape", arguments["x"], d.Shape().Value)
	}
	if in.Op.Attrs["reduce_all"] == ir.Bool(true) && g.forward.Param("reduce_all") == nil {
		arguments["axis"] = []int{}
	}
	return in.B.Op(g.forward.Name, arguments)
}

// declarations splits a signature's parameters at the commas outside braces.
func declarations(signature string) []string {
	list := signature[strings.Index(signature, "(")+1 : strings.LastIndex(signature, ")")]
	var all []string
	for part := range strings.SplitSeq(list, ",") {
		if last := len(all) - 1; last >= 0 && strings.Count(all[last], "{") > strings.Count(all[last], "}") {
			all[last] += "," + part
		} else {
			all = append(all, strings.TrimSpace(part))
		}
	}
	return all
}
