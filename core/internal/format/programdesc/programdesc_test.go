package programdesc

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// sample has every type of attribute and every kind of variable that holds tensors.
func sample() *Program {
	attrs := map[string]Attr{
		"int": {Int, ir.Int32(-3)}, "ints": {Ints, ir.Array{ir.Int32(-1), ir.Int32(2)}},
		"long": {Long, ir.Int64(math.MinInt64)}, "longs": {Longs, ir.Array{}},
		"float": {Float, ir.Float32(0.1)}, "floats": {Floats, ir.Array{ir.Float32(math.Inf(-1))}},
		"double": {Float64, ir.Float64(0.1)}, "doubles": {Float64s, ir.Array{ir.Float64(1e300)}},
		"bool": {Boolean, ir.Bool(false)}, "bools": {Booleans, ir.Array{ir.Bool(true), ir.Bool(false)}},
		"string": {String, ir.String("")}, "strings": {Strings, ir.Array{ir.String("a"), ir.String("")}},
		"block": {BlockIndex, ir.Int32(1)}, "blocks": {BlockIndices, ir.Array{ir.Int32(1)}},
		"var": {VarName, ir.String("x")}, "vars": {VarNames, ir.Array{ir.String("x")}},
		"scalar":  {Scalar, ir.Complex(1 - 2i)},
		"scalars": {Scalars, ir.Array{ir.Bool(true), ir.Int64(-7), ir.Float64(0.5)}},
	}
	main := &Block{
		Parent: -1,
		Vars: []*Var{
			{Name: "feed", Type: VarType{Kind: FeedList}, Persistable: true},
			{Name: "x", Type: VarType{Dense, tensor.Float32, tensor.Shape{-1, 3}, 1}, NeedCheckFeed: true, StopGradient: true},
			{Name: "w", Type: VarType{Dense, tensor.BFloat16, nil, 0}, Persistable: true, IsParameter: true},
			{Name: "rows", Type: VarType{SelectedRows, tensor.Float64, tensor.Shape{9, 2}, 0}, Persistable: true},
			{Name: "array", Type: VarType{TensorArray, tensor.Bool, tensor.Shape{2}, 0}},
		},
		Ops: []*Op{{Type: "f", Inputs: Slots{"X": {"x", "w"}, "None": nil}, Outputs: Slots{"Out": {"array"}}, Attrs: attrs}},
	}
	return &Program{Blocks: []*Block{main, {}}, Version: 2006002, OpVersions: map[string]int{"f": 2}}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	read, err := Read(Write(sample()))
	require.NoError(t, err)
	assert.Equal(t, sample(), read)
}

func TestParametersAreTheSortedWeights(t *testing.T) {
	p := sample()
	p.Blocks[1].Vars = []*Var{p.Blocks[0].Vars[2]}
	assert.Equal(t, []*Var{p.Blocks[0].Vars[3], p.Blocks[0].Vars[2]}, p.Parameters())
}

func programWith(number protowire.Number, item message) []byte {
	return message{}.bytes(1, message{}.integer(2, -1).bytes(number, item))
}

func TestPackedNumbersAreRead(t *testing.T) {
	attr := message{}.text(1, "a").integer(2, int(Ints)).bytes(6, []byte{1, 2}).integer(6, 3)
	p, err := Read(programWith(4, message{}.text(3, "f").bytes(4, attr)))
	require.NoError(t, err)
	assert.Equal(t, ir.Array{ir.Int32(1), ir.Int32(2), ir.Int32(3)}, p.Blocks[0].Ops[0].Attrs["a"].Value)
}

func TestBadBytesAreRefused(t *testing.T) {
	whole := Write(sample())
	deep := message{}.bytes(3, message{}.bytes(1, message{}.bytes(2, make([]byte, tensor.MaxRank+1))))
	for want, data := range map[string][]byte{
		"no blocks":            nil,
		"cut off":              whole[:len(whole)/2],
		"not protobuf":         {0, 0, 0, 0},
		"wire type":            []byte("{\"a\": 1}"),
		"an op has no type":    programWith(4, nil),
		"variable has no name": programWith(3, nil),
		"unknown type 99":      programWith(4, message{}.bytes(4, message{}.integer(2, 99))),
		"past the limit of 32": programWith(3, message{}.text(1, "x").bytes(2, deep)),
	} {
		_, err := Read(data)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(Write(sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Read(data)
		if err != nil {
			return
		}
		again, err := Read(Write(p))
		require.NoError(t, err)
		assert.Len(t, again.Blocks, len(p.Blocks))
	})
}
