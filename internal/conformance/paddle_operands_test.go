//go:build paddle

package conformance_test

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
)

// A size, axis or index may come from shape(), whose dtype and rank differ between the Paddles. These tests give
// every such operand of every op each form that pir takes, and have real Paddle run the saved result.

func TestPaddle2TakesOperandsInEveryForm(t *testing.T) {
	checkOperandForms(t, os.Getenv("PIR_PADDLE2"), "model.pdmodel")
}

func TestPaddle3TakesOperandsInEveryForm(t *testing.T) {
	checkOperandForms(t, os.Getenv("PIR_PADDLE3"), "model.json")
}

// An operandForm is a way to hold some integers: as one tensor, or as a vector with a tensor for each.
type operandForm struct {
	dtypes []tensor.DType // of the items, in turn
	vector bool
	rank   int
}

func (f operandForm) String() string {
	return strings.NewReplacer(" ", "-", "[", "", "]", "").Replace(fmt.Sprintf("%v-%dd-vector=%v", f.dtypes, f.rank, f.vector))
}

func operandForms() []operandForm {
	forms := []operandForm{{dtypes: []tensor.DType{tensor.Int32, tensor.Int64}, vector: true, rank: 0}}
	for _, dtype := range []tensor.DType{tensor.Int32, tensor.Int64} {
		for rank := range 2 {
			forms = append(forms, operandForm{[]tensor.DType{dtype}, false, rank}, operandForm{[]tensor.DType{dtype}, true, rank})
		}
	}
	return forms
}

// build returns v in this form, or nil if it has none. An operand of several axes keeps them.
func (f operandForm) build(b *ir.Builder, v *ir.Value) *ir.Value {
	count := v.Type.Shape.Len()
	switch {
	case !f.vector && f.rank == 1 && count != 1:
		return b.Value("cast", v, f.dtypes[0])
	case !f.vector && count == 1:
		return b.Value("cast", b.Value("reshape", v, slices.Repeat([]int{1}, f.rank)), f.dtypes[0])
	case !f.vector || count < 1 || v.Type.Rank() > 1:
		return nil
	}
	items := b.Split(b.Value("split_with_num", b.Value("reshape", v, []int{count}), count, 0))
	for i, item := range items {
		items[i] = operandForm{dtypes: f.dtypes[i%len(f.dtypes):], rank: f.rank}.build(b, item)
	}
	return b.Combine(items...)
}

// wholeNumbers returns the contents of an operand that is a constant and could be a size, or else nil.
func wholeNumbers(in *op.Args, p *op.Param) *tensor.Tensor {
	switch t := in.Type(p.Name); {
	case !in.Known(p.Name):
		return nil
	case p.Type == "IntArray" || t.Kind == ir.Vector && len(t.Items) > 0 && tensor.Ints.Has(t.Items[0].DType) && t.Items[0].Shape.Len() == 1:
		var wide []int64
		for _, n := range in.Ints(p.Name) {
			wide = append(wide, int64(max(min(n, math.MaxInt32), -math.MaxInt32)))
		}
		return tensor.Vector(wide...)
	case t.Const != nil && (p.Role == op.Mutable || tensor.Ints.Has(t.DType) || p.Operand > 0 && t.Shape.Len() == 1):
		return t.Const.As(tensor.Int64)
	}
	return nil
}

// withOperandForm changes the nth op of a model. It returns the inputs of the new model, or nil if there is none.
func withOperandForm(model *core.Model, inputs map[string]*tensor.Tensor, n int, p *op.Param, form operandForm) map[string]*tensor.Tensor {
	o := slices.Collect(model.Body.Walk())[n]
	b, v := model.Builder().Before(o), o.Operand(p.Operand)
	inputs = maps.Clone(inputs)
	if contents := wholeNumbers(model.Registry.Args(o), p); contents != nil && o.Block() == model.Body {
		inputs["operand"] = contents
		v = b.Value("data", "operand", contents.Shape(), contents.DType())
	} else if v.Type.Kind != ir.Tensor || v.Type.DType != tensor.Int32 && v.Type.DType != tensor.Int64 || p.Operand == 0 && p.Role != op.Mutable {
		return nil
	}
	if v = form.build(b, v); v == nil || b.Err() != nil {
		return nil
	}
	o.SetOperand(p.Operand, v)
	if model.Infer(model.Registry) != nil {
		return nil
	}
	return inputs
}

func checkOperandForms(t *testing.T, python, graph string) {
	require.NotEmpty(t, python, "run this through make test-paddle")
	root, seen := t.TempDir(), map[string]bool{}
	var dirs []string
	index := "case\trtol\tatol\n"
	for _, suite := range []string{"ops-pir", "ops-legacy", "translate"} {
		cases, err := conformance.Find(os.DirFS("testdata"), suite+".zip")
		require.NoError(t, err)
		for _, c := range cases {
			source := load(t, c)
			inputs, err := c.Arrays("inputs.npz")
			if err != nil || !c.Judged() {
				continue
			}
			for n, o := range slices.Collect(source.Body.Walk()) {
				in := source.Registry.Args(o)
				if in == nil || in.Schema.Traits.Has(op.Random|op.SideEffect) {
					continue
				}
				for _, p := range in.Schema.Params {
					if p.Role == op.Attribute || p.Role == op.Variadic || o.Operand(p.Operand) == nil {
						continue
					}
					for _, form := range operandForms() {
						name := fmt.Sprintf("%s-%s-%v", in.Schema.Name, p.Name, form)
						if seen[name] || !sampledName(name) {
							continue
						}
						model := source.Clone()
						if changed := withOperandForm(model, inputs, n, &p, form); changed != nil {
							if seen[name] = saveCase(t, model, changed, filepath.Join(root, name, graph)); seen[name] {
								dirs = append(dirs, filepath.Join(root, name))
								index += fmt.Sprintf("%s\t%v\t%v\n", name, c.Tolerance.Relative, c.Tolerance.Absolute)
							}
						}
					}
				}
			}
		}
	}
	require.NotEmpty(t, dirs)
	require.NoError(t, os.WriteFile(filepath.Join(root, "index.tsv"), []byte(index), 0o666))
	runInPaddle(t, python, dirs)
}

// sampledName keeps one name in 32, or all of them if PIR_PADDLE_ALL is set.
func sampledName(name string) bool {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return os.Getenv("PIR_PADDLE_ALL") != "" || hash.Sum32()%32 == 0
}

// saveCase writes a case whose expected values are pir's. It reports false if pir cannot run or write the model.
func saveCase(t *testing.T, model *core.Model, inputs map[string]*tensor.Tensor, graph string) bool {
	session, err := core.NewSession(model, core.Options{Unoptimized: true})
	if err != nil {
		return false
	}
	defer func() { require.NoError(t, session.Close()) }()
	outputs, err := session.Run(t.Context(), inputs)
	if err != nil {
		return false
	}
	if _, err := core.Encode(model, filepath.Base(graph)); err != nil {
		t.Log(err)
		return false
	}
	dir, expected := filepath.Dir(graph), map[string]*tensor.Tensor{}
	require.NoError(t, os.MkdirAll(dir, 0o777))
	require.NoError(t, core.Save(model, graph))
	for i, output := range outputs {
		expected[fmt.Sprint(i)] = tensor.Must(tensor.FromBytes(output.DType(), output.Bytes(), output.Shape()...)) // without offsets
	}
	for file, arrays := range map[string]map[string]*tensor.Tensor{"inputs.npz": inputs, "expected.npz": expected} {
		var archive bytes.Buffer
		names := slices.Sorted(maps.Keys(arrays))
		tensors := make([]*tensor.Tensor, len(names))
		for i, name := range names {
			tensors[i] = arrays[name]
		}
		require.NoError(t, tensor.WriteNPZ(&archive, names, tensors))
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), archive.Bytes(), 0o666))
	}
	return true
}
