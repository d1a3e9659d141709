package custom

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// Paddle's marks in the names of inputs and outputs.
const (
	vectorMark   = "@VECTOR"
	optionalMark = "@OPTIONAL"
	gradMark     = "@GRAD"
	newMark      = "@NEW"
)

// maxNames bounds an op's inputs, outputs and attributes together.
const maxNames = 256

// declared is an Op with its place among the others.
type declared struct {
	Op
	forward  *declared // the op that this one differentiates
	backward *declared
	// overwrites and like give the input that an output overwrites, and that whose types it takes.
	overwrites, like map[string]string
}

// Defs checks declarations, and turns them into what core.Load takes. An op and its gradient ops come in one call.
func Defs(ops ...Op) ([]op.Def, error) {
	all, byName := make([]*declared, len(ops)), map[string]*declared{}
	for i, o := range ops {
		if byName[o.Name] != nil {
			return nil, fmt.Errorf("cannot register %s twice", o.Name)
		}
		all[i] = &declared{Op: o, overwrites: map[string]string{}, like: map[string]string{}}
		byName[o.Name] = all[i]
	}
	defs := make([]op.Def, len(all))
	for i, d := range all {
		if err := d.check(byName); err != nil {
			return nil, fmt.Errorf("cannot register %s: %w", d.Name, err)
		}
		defs[i] = d.def()
	}
	return defs, nil
}

func (d *declared) check(byName map[string]*declared) error {
	if err := d.checkNames(); err != nil {
		return err
	}
	if d.Kernel == nil {
		return errors.New("it has no Kernel")
	}
	if err := d.mapInPlace(); err != nil {
		return err
	}
	if err := d.link(byName); err != nil {
		return err
	}
	return d.planInference()
}

func (d *declared) checkNames() error {
	switch {
	case !spelled(d.Name, "_"):
		return errors.New("a name has only letters, digits and underscores")
	case strings.HasSuffix(d.Name, "_"):
		return errors.New("a trailing underscore marks the in-place form: leave it out, and add an InPlace map")
	case len(d.Outputs) == 0:
		return errors.New("it has no output")
	case len(d.Inputs)+len(d.Outputs)+len(d.Attrs) > maxNames:
		return fmt.Errorf("it has more than %d inputs, outputs and attributes", maxNames)
	}
	params := slices.Clone(d.Inputs)
	for _, attr := range d.Attrs {
		kind, name, _ := strings.Cut(attr, " ")
		if attrReaders[kind] == nil {
			return fmt.Errorf("the attribute %q must start with one of the types %v", attr, slices.Sorted(maps.Keys(attrReaders)))
		}
		params = append(params, name)
	}
	for _, names := range [][]string{params, d.Outputs} {
		for i, name := range names {
			if !spelled(name, "_@") || slices.Contains(names[:i], name) {
				return fmt.Errorf("the name %q must be used once, and have only letters, digits, _ and @", name)
			}
		}
	}
	return nil
}

func spelled(name, signs string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !strings.ContainsRune(letters+"0123456789"+signs, r) })
}

func (d *declared) mapInPlace() error {
	for _, input := range slices.Sorted(maps.Keys(d.InPlace)) {
		switch output := d.InPlace[input]; {
		case !slices.Contains(d.Inputs, input) || !slices.Contains(d.Outputs, output):
			return fmt.Errorf("InPlace maps %s to %s: want one of the inputs %v, and one of the outputs %v", input, output, d.Inputs, d.Outputs)
		case d.overwrites[output] != "":
			return fmt.Errorf("InPlace maps both %s and %s to %s", d.overwrites[output], input, output)
		case isVector(input) != isVector(output):
			return fmt.Errorf("InPlace maps %s to %s: both or neither must be a %s", input, output, vectorMark)
		default:
			d.overwrites[output], d.like[output] = input, input
		}
	}
	return nil
}

func isVector(name string) bool { return strings.Contains(name, vectorMark) }

func isOptional(name string) bool { return strings.Contains(name, optionalMark) }

func (d *declared) pirName() string {
	name := "custom_op." + d.Name
	if d.PyOp {
		name = "py_op." + d.Name
	}
	if len(d.InPlace) > 0 {
		name += "_"
	}
	return name
}

func (d *declared) def() op.Def {
	def := declare.Op{
		Signature: d.signature(),
		InPlace:   d.overwrites,
		InferMeta: d.inferMeta,
		Kernels:   []op.Kernel{op.OnHost(tensor.AllDTypes, d.run)},
		Gradient:  d.differentiate,
	}
	if d.Shard != nil {
		def.Shard = d.shard
	}
	if d.PyOp {
		def.Traits = op.SideEffect
		return def.Def()
	}
	slots := op.Names{}
	for _, name := range slices.Concat(d.Inputs, d.Outputs, d.attrNames()) {
		slots[name] = name
	}
	def.Legacy = []declare.Legacy{{Type: d.Name, Names: slots}}
	return def.Def()
}

func (d *declared) signature() string {
	var params, results []string
	for _, input := range d.Inputs {
		kind := slotType(input)
		if isOptional(input) {
			kind += "?"
		}
		params = append(params, kind+" "+input)
	}
	for _, output := range d.Outputs {
		results = append(results, slotType(output)+" "+output)
	}
	return fmt.Sprintf("%s(%s) -> %s", d.pirName(), strings.Join(append(params, d.Attrs...), ", "), strings.Join(results, ", "))
}

func slotType(name string) string {
	if isVector(name) {
		return "Tensor[]"
	}
	return "Tensor"
}

func (d *declared) attrNames() []string {
	names := make([]string, len(d.Attrs))
	for i, attr := range d.Attrs {
		_, names[i], _ = strings.Cut(attr, " ")
	}
	return names
}
