package conformance_test

import (
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// A formulaCheck compares the formulas of all a model's tensors with their shapes in real runs.
type formulaCheck struct {
	model   *core.Model
	shapes  *core.Shapes
	session *core.Session
}

func newFormulaCheck(t *testing.T, model *core.Model, named map[string][]string) formulaCheck {
	model = model.Clone()
	dce, err := core.Passes("dce")
	require.NoError(t, err)
	require.NoError(t, model.Apply(dce...))
	b, col := model.Builder(), len(model.Outputs())
	for _, o := range slices.Collect(model.Body.Ops()) {
		for _, v := range o.Results() {
			if v.Type.Kind == ir.Tensor && v.NumUses() > 0 && len(o.Operands()) > 0 {
				b.Op("fetch", v, o.Name, col)
				col++
			}
		}
	}
	require.NoError(t, b.Err())
	shapes, err := model.Shapes(named)
	require.NoError(t, err)
	return formulaCheck{model, shapes, session(t, model, core.Options{Unoptimized: true, MemoryBudget: 1 << 30})}
}

// at runs the model on the inputs, and reports whether that worked.
func (f formulaCheck) at(t *testing.T, inputs map[string]*tensor.Tensor) bool {
	sizes := map[string]int{}
	for i, p := range f.model.Inputs() {
		for axis, d := range f.shapes.Inputs[i] {
			if name, ok := d.Symbol(); ok {
				sizes[name] = inputs[p.Name].Shape()[axis]
			}
		}
	}
	fails := func(c core.Constraint) bool {
		holds, _ := c.Condition.Eval(sizes)
		return holds == 0
	}
	broken := slices.IndexFunc(f.shapes.Constraints, fails)
	outputs, err := f.session.Run(t.Context(), inputs)
	if err != nil {
		branches := slices.ContainsFunc(slices.Collect(f.model.Body.Ops()), func(o *ir.Op) bool { return len(o.Regions()) > 0 })
		exact := len(f.shapes.Unruled)+len(f.shapes.RunTime) == 0 && !branches
		require.False(t, exact && broken < 0 && errors.Is(err, core.ErrInput), "%v meet the constraints %v, but %v", sizes, f.shapes.Constraints, err)
		return false
	}
	if broken >= 0 {
		require.Failf(t, "a constraint rejects sizes that run", "%v: %v from %s", sizes, f.shapes.Constraints[broken].Condition, f.shapes.Constraints[broken].Op.Name)
	}
	if slices.ContainsFunc(f.shapes.Assumed, fails) {
		return true
	}
	ports := f.model.Outputs()
	for i, dims := range f.shapes.Outputs {
		got := outputs[i].Shape()
		if len(dims) != len(got) && len(f.shapes.Unruled) > 0 {
			return true // an op without a rule has a rank that its sizes decide
		}
		require.Len(t, dims, len(got), "%s at %v", ports[i].Name, sizes)
		for axis, d := range dims {
			size, known := d.Eval(sizes)
			if name, ok := d.Symbol(); ok && !known {
				sizes[name] = got[axis]
			} else if known && size != got[axis] {
				require.Failf(t, "a formula is wrong", "%s is %v at %v, but the run gave %v", ports[i].Name, dims, sizes, got)
			}
		}
	}
	return true
}

// resized repeats the elements of a tensor to fill another shape.
func resized(x *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	out := tensor.Must(tensor.Zeros(x.DType(), shape...))
	for rest := out.Bytes(); len(rest) > 0 && x.Len() > 0; {
		rest = rest[copy(rest, x.Bytes()):]
	}
	return out
}

// varied gives the symbolic dimensions of the inputs other sizes. As a rule those that were equal stay so.
func (f formulaCheck) varied(inputs map[string]*tensor.Tensor, random *rand.Rand, other func(size int) int) map[string]*tensor.Tensor {
	changes, result := map[int]int{}, map[string]*tensor.Tensor{}
	for i, p := range f.model.Inputs() {
		shape := slices.Clone(inputs[p.Name].Shape())
		for axis, size := range shape {
			if _, isSymbol := f.shapes.Inputs[i][axis].Symbol(); !isSymbol {
				continue
			}
			if changes[size] == 0 || random.IntN(8) == 0 {
				changes[size] = []int{size, other(size)}[random.IntN(2)]
			}
			shape[axis] = changes[size]
		}
		result[p.Name] = resized(inputs[p.Name], shape)
	}
	return result
}

func seeded(c conformance.Case) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(c.Name))), 0))
}

func TestFormulasOfCases(t *testing.T) {
	eachCase(t, func(t *testing.T, c conformance.Case, model *core.Model) {
		if !c.Judged() || testing.Short() {
			return
		}
		inputs, named := inputsOf(t, c), map[string][]string{}
		for _, p := range model.Inputs() {
			if inputs[p.Name].LoD() != nil {
				return
			}
			for _, size := range inputs[p.Name].Shape() {
				named[p.Name] = append(named[p.Name], strconv.Itoa(-min(size, 1)))
			}
		}
		f, random := newFormulaCheck(t, model, named), seeded(c)
		require.True(t, f.at(t, inputs))
		for range 8 {
			f.at(t, f.varied(inputs, random, func(size int) int { return 1 + random.IntN(size+4) }))
		}
	})
}

func TestFormulasOfRealModels(t *testing.T) {
	for _, c := range realModels(t) {
		t.Run(c.Name, func(t *testing.T) {
			model := load(t, c)
			if c.Has("params.tsv") {
				seedWeights(t, c, model)
			}
			if !c.Judged() || len(model.Inputs()) > 3 {
				return
			}
			inputs, named := inputsOf(t, c), map[string][]string{}
			for _, p := range model.Inputs() {
				for axis, size := range p.Shape {
					if size != inputs[p.Name].Shape()[axis] {
						size = tensor.Unknown
					}
					named[p.Name] = append(named[p.Name], strconv.Itoa(size))
				}
			}
			f, random := newFormulaCheck(t, model, named), seeded(c)
			require.Subset(t, []string{"pd_op.squeeze", "legacy.gap"}, f.shapes.Unruled)
			for range 4 {
				f.at(t, f.varied(inputs, random, func(size int) int { return 1 + random.IntN(min(size+1, 100)) }))
			}
		})
	}
}
