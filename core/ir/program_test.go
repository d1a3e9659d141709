package ir_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

const loopText = feedX + `
	%sum = "add"(%x, %x)
	%last = "while"(%x, %sum) {
	^%item
		%next = "tune"(%item, %sum)
		"cf.yield"(%x, %next)
	}`

func names(ops iter.Seq[*ir.Op]) []string {
	var list []string
	for op := range ops {
		list = append(list, op.Name)
	}
	return list
}

func TestUseListsFollowEveryEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := ir.NewOp("test.source", nil, nil, make([]ir.Type, 3)...).Results()
		reader := ir.NewOp("test.reader", make([]*ir.Value, 6), nil)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				reader.SetOperand(rapid.IntRange(0, 5).Draw(t, "operand"), values[rapid.IntRange(0, 2).Draw(t, "value")])
			},
			"clear": func(t *rapid.T) { reader.SetOperand(rapid.IntRange(0, 5).Draw(t, "operand"), nil) },
			"replace": func(t *rapid.T) {
				values[rapid.IntRange(0, 2).Draw(t, "old")].ReplaceWith(values[rapid.IntRange(0, 2).Draw(t, "new")])
			},
			"": func(t *rapid.T) {
				for _, v := range values {
					var want []ir.Use
					for i, operand := range reader.Operands() {
						if operand == v {
							want = append(want, ir.Use{Op: reader, Index: i})
						}
					}
					require.ElementsMatch(t, want, v.Uses())
				}
			},
		})
	})
}

func TestInsertMovesAnOp(t *testing.T) {
	var block ir.Block
	for _, name := range []string{"a", "b", "c"} {
		block.Append(ir.NewOp(name, nil, nil))
	}
	block.Insert(block.Last(), block.First())
	block.Append(block.First().Next())
	block.Insert(block.First(), block.First())
	assert.Equal(t, []string{"c", "b", "a"}, names(block.Ops()))
	assert.Equal(t, "b", block.Last().Prev().Name)
}

func TestEraseReleasesWhatRegionsRead(t *testing.T) {
	program := parse(t, loopText)
	assert.Equal(t, []string{"pd_op.data", "pd_op.add", "pd_op.while", "pd_op.tune", "cf.yield"}, names(program.Body.Walk()))
	sum := find(t, program, "sum")
	require.EqualError(t, sum.Op().Erase(), "cannot erase pd_op.add: its result is still used")
	require.NoError(t, program.Body.Last().Erase())
	require.NoError(t, sum.Op().Erase())
	assert.Equal(t, []string{"pd_op.data"}, names(program.Body.Walk()))
	assert.False(t, program.Body.First().Used())
}

func TestCloneIsIndependent(t *testing.T) {
	program := parse(t, loopText)
	before, clone := program.String(), program.Clone()
	require.Equal(t, before, clone.String())
	find(t, clone, "sum").ReplaceWith(find(t, clone, "x"))
	clone.Body.First().Attrs["name"] = ir.String("y")
	clone.Params["w"] = tensor.Scalar(1.0)
	assert.Equal(t, before, program.String())
	assert.Empty(t, program.Params)
}

func TestVerify(t *testing.T) {
	for message, damage := range map[string]func(*ir.Program){
		"pd_op.add (op 0, giving sum): operand 0 is not defined before this op": func(p *ir.Program) {
			p.Body.Append(p.Body.First())
		},
		"test.reader (op 3): operand 0 is not defined before this op": func(p *ir.Program) {
			p.Body.Append(ir.NewOp("test.reader", []*ir.Value{find(t, p, "next")}, nil))
		},
		"cf.yield (op 1): it may stand only at the end of a region": func(p *ir.Program) {
			find(t, p, "next").Block().Append(ir.NewOp("test.late", nil, nil))
		},
		"result 0 has the type tensor<b>, but the op gives tensor<-1x3xf32>": func(p *ir.Program) {
			find(t, p, "last").Type = ir.TensorOf(tensor.Bool)
		},
	} {
		program := parse(t, loopText)
		require.NoError(t, program.Verify(dialects))
		damage(program)
		assert.ErrorContains(t, program.Verify(dialects), message)
	}
}

func TestInferCarriesAChangeIntoRegions(t *testing.T) {
	program := parse(t, loopText)
	program.Body.First().Attrs["shape"] = ir.IntArray{7}
	require.NoError(t, program.Infer(dialects))
	assert.Equal(t, "tensor<7xf32>", find(t, program, "next").Type.String())
}

func TestBuilderStopsAtItsFirstError(t *testing.T) {
	program := parse(t, feedX)
	x, b := find(t, program, "x"), ir.NewBuilder(dialects, program.Body)
	tune := b.Op("tune", x, ir.Named{"gain": 2})
	require.NoError(t, b.Err())
	assert.Equal(t, ir.Attrs{"count": ir.Int32(1), "gain": ir.Float32(2), "axes": ir.Array{}}, tune.Attrs)
	assert.Equal(t, []*ir.Value{x, x}, b.Split(b.Combine(x, x)))

	built, uses := slices.Collect(program.Body.Ops()), x.NumUses()
	b.Value("add", b.Value("add", x), x)
	assert.EqualError(t, b.Err(), "pd_op.add: the operand y is missing")
	assert.Len(t, slices.Collect(program.Body.Ops()), len(built))
	assert.Equal(t, uses, x.NumUses())
}

func TestIntsOfAVector(t *testing.T) {
	ints, ok := ir.VectorOf(ir.ConstOf(tensor.Vector[int32](4, 5)), ir.TensorOf(tensor.Int64)).Ints()
	assert.True(t, ok)
	assert.Equal(t, []int{4, 5, ir.UnknownInt}, ints)
	_, ok = ir.TensorOf(tensor.Int64, tensor.Unknown).Ints()
	assert.False(t, ok)
}
