package translate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	desc "github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/format/translate"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

type attrs = map[string]desc.Attr

func integer(n int) desc.Attr { return desc.Attr{Type: desc.Int, Value: ir.Int32(n)} }

func body(index int) attrs {
	return attrs{
		"sub_block":           {Type: desc.BlockIndex, Value: ir.Int32(index)},
		"is_scalar_condition": {Type: desc.Boolean, Value: ir.Bool(true)},
	}
}

// legacyOp reads a line such as "add X=a Y=b,c -> Out=d".
func legacyOp(line string, with attrs) *desc.Op {
	words := strings.Fields(line)
	o := &desc.Op{Type: words[0], Inputs: desc.Slots{}, Outputs: desc.Slots{}, Attrs: with}
	slots := o.Inputs
	for _, word := range words[1:] {
		if slot, names, isSlot := strings.Cut(word, "="); isSlot {
			slots[slot] = strings.FieldsFunc(names, func(r rune) bool { return r == ',' })
		} else {
			slots = o.Outputs
		}
	}
	return o
}

// legacyProgram declares the bool c, and float32 variables of the shape [1] for some other letters, in the first block.
func legacyProgram(blocks ...[]*desc.Op) *desc.Program {
	p := &desc.Program{Version: 2006002}
	for _, list := range blocks {
		p.Blocks = append(p.Blocks, &desc.Block{Ops: list})
	}
	for _, name := range strings.Split("abctxy", "") {
		t := desc.VarType{Kind: desc.Dense, DType: tensor.Float32, Dims: tensor.Shape{1}}
		if name == "c" {
			t.DType = tensor.Bool
		}
		p.Blocks[0].Vars = append(p.Blocks[0].Vars, &desc.Var{Name: name, Type: t})
	}
	return p
}

func TestStructure(t *testing.T) {
	feed, fetch := legacyOp("feed -> Out=x", nil), legacyOp("fetch X=y", nil)
	older := legacyProgram([]*desc.Op{feed, legacyOp("mean X=x -> Out=y", nil), fetch})
	older.Version = 1008005
	var report strings.Builder
	for _, c := range []struct {
		title   string
		program *desc.Program
	}{
		{"feed_with_place is fed by its variable's name", legacyProgram([]*desc.Op{
			legacyOp("feed_with_place -> out=y", attrs{"index": integer(2), "dtype": integer(6), "place": integer(1)}), fetch,
		})},
		{"a variable that nothing writes is an input", legacyProgram([]*desc.Op{legacyOp("exp X=a -> Out=y", nil), fetch})},
		{"before 0-D tensors, a number has the shape [1]", older},
		{"a branch that is not taken leaves variables as they were", legacyProgram(
			[]*desc.Op{feed, legacyOp("exp X=x -> Out=y", nil), legacyOp("conditional_block Cond=c", body(1)), fetch},
			[]*desc.Op{legacyOp("relu X=y -> Out=y", nil)},
		)},
		{"a loop carries what its next trip or a later op reads, and not t", legacyProgram(
			[]*desc.Op{feed, legacyOp("while Condition=c", body(1)), fetch},
			[]*desc.Op{
				legacyOp("exp X=x -> Out=t", nil), legacyOp("relu X=t -> Out=x", nil), legacyOp("tanh X=t -> Out=y", nil),
				legacyOp("less_than X=x Y=y -> Out=c", nil),
			},
		)},
		{"a pylayer is its forward body", legacyProgram(
			[]*desc.Op{feed, legacyOp("pylayer Input=x -> Out=y", attrs{"blocks": {Type: desc.BlockIndices, Value: ir.IntArray{1}}}), fetch},
			[]*desc.Op{legacyOp("exp X=x -> Out=y", nil)},
		)},
		{"an unknown op keeps its body", legacyProgram(
			[]*desc.Op{feed, legacyOp("recurrent X=x -> Out=y", body(1)), fetch},
			[]*desc.Op{legacyOp("exp X=a -> Out=b", nil)},
		)},
	} {
		p, err := translate.ToPIR(c.program, ops.Registry())
		require.NoError(t, err, c.title)
		require.NoError(t, p.Verify(ops.Registry()), c.title)
		fmt.Fprintf(&report, "// %s\n%v\n", c.title, p)
	}
	assertGolden(t, "testdata/structure.txt", report.String())
}

func TestBadProgramsAreRefused(t *testing.T) {
	loop := legacyOp("while Condition=c", body(1))
	var deep [][]*desc.Op
	for i := range ir.MaxNesting + 2 {
		deep = append(deep, []*desc.Op{legacyOp("while Condition=c", body(i+1))})
	}
	for want, program := range map[string]*desc.Program{
		"names block 1, but the program has 1":         legacyProgram([]*desc.Op{loop}),
		"block 1 is the body of two ops":               legacyProgram([]*desc.Op{loop}, []*desc.Op{loop}),
		"deeper than the limit":                        legacyProgram(deep...),
		"it has 0 sub-blocks":                          legacyProgram([]*desc.Op{legacyOp("while Condition=c", nil)}),
		"exp (op 0 of block 1): it reads nowhere":      legacyProgram([]*desc.Op{loop}, []*desc.Op{legacyOp("exp X=nowhere -> Out=y", nil)}),
		"the slot X has 2 variables":                   legacyProgram([]*desc.Op{legacyOp("fetch X=x,y", nil)}),
		"the operand x is missing":                     legacyProgram([]*desc.Op{legacyOp("exp -> Out=y", nil)}),
		"1 values for the 2 variables of the slot Out": legacyProgram([]*desc.Op{legacyOp("exp X=x -> Out=a,b", nil)}),
		"it reads t, which squeeze2 does not compute":  legacyProgram([]*desc.Op{legacyOp("squeeze2 X=x -> Out=y XShape=t", nil), legacyOp("fetch X=t", nil)}),
		"Input(Ids) of PushDenseOp can not be null":    legacyProgram([]*desc.Op{legacyOp("push_dense Ids=", nil)}),
	} {
		_, err := translate.ToPIR(program, ops.Registry())
		assert.ErrorContains(t, err, want)
	}
}

func TestAnUnknownOpIsWrittenBackAsItWas(t *testing.T) {
	unknown := legacyOp("mystery A=x,a None= -> Out=y Rest=b,t", attrs{
		"n": integer(3), "empty": {Type: desc.Floats, Value: ir.Array{}}, "scalar": {Type: desc.Scalar, Value: ir.Int64(1)},
		"axis": {Type: desc.VarName, Value: ir.String("x")}, "sizes": {Type: desc.VarNames, Value: ir.Array{ir.String("a")}},
	})
	p, err := translate.ToPIR(legacyProgram([]*desc.Op{unknown, legacyOp("fetch X=y", nil)}), ops.Registry())
	require.NoError(t, err)
	p, err = ir.Parse(p.String(), ops.Registry())
	require.NoError(t, err)
	written, err := translate.ToLegacy(p, ops.Registry())
	require.NoError(t, err)
	unknown.Inputs["None"] = nil
	assert.Equal(t, unknown, written.Blocks[0].Ops[2])
}

func TestAPlainAttributeNamedSubBlockIsNoBody(t *testing.T) {
	for _, number := range []int{0, 7} {
		source := legacyProgram([]*desc.Op{
			legacyOp("feed -> Out=x", nil), legacyOp("other X=x -> Out=y", attrs{"sub_block": integer(number)}), legacyOp("fetch X=y", nil),
		})
		p, err := translate.ToPIR(source, ops.Registry())
		require.NoError(t, err)
		written, err := translate.ToLegacy(p, ops.Registry())
		require.NoError(t, err)
		assert.Equal(t, integer(number), written.Blocks[0].Ops[1].Attrs["sub_block"])
	}
}

func FuzzToPIR(f *testing.F) {
	f.Add(desc.Write(legacyProgram(
		[]*desc.Op{legacyOp("feed -> Out=x", nil), legacyOp("while Condition=c", body(1)), legacyOp("fetch X=y", nil)},
		[]*desc.Op{legacyOp("conditional_block Cond=c", body(2)), legacyOp("other X=x -> Out=y", nil)},
		[]*desc.Op{legacyOp("concat X=x,y -> Out=x", attrs{"axis": integer(0)})},
	)))
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := desc.Read(data)
		if err != nil {
			return
		}
		if p, err := translate.ToPIR(source, ops.Registry()); err == nil {
			require.NoError(t, p.Verify(nil))
			if written, err := translate.ToLegacy(p, ops.Registry()); err == nil {
				require.NotEmpty(t, desc.Write(written))
			}
		}
	})
}

func TestFormsThatPaddleReadsItsOwnWay(t *testing.T) {
	images := desc.VarType{Kind: desc.Dense, DType: tensor.Float32, Dims: tensor.Shape{2, 3, 4, 1}}
	levels := desc.VarType{Kind: desc.Dense, DType: tensor.Int8, Dims: tensor.Shape{1}}
	translated := func(x desc.VarType, line string, with attrs) string {
		p := legacyProgram([]*desc.Op{legacyOp("feed -> Out=x", nil), legacyOp(line, with), legacyOp("fetch X=y", nil)})
		p.Blocks[0].Vars = append(p.Blocks[0].Vars, &desc.Var{Name: "x", Type: x})
		program, err := translate.ToPIR(p, ops.Registry())
		require.NoError(t, err, line)
		return program.String()
	}
	assert.Contains(t, translated(images, "affine_channel X=x Scale=a Bias=b -> Out=y",
		attrs{"data_layout": {Type: desc.String, Value: ir.String("AnyLayout")}}), `data_layout:"NHWC"`)
	assert.NotContains(t, translated(levels, "dequantize_linear X=x Scale=a ZeroPoint=b -> Y=y",
		attrs{"only_observer": {Type: desc.Boolean, Value: ir.Bool(true)}}), "pd_op.cast")
	assert.NotContains(t, translated(images, "transpose2_grad Out@GRAD=x XShape=t -> X@GRAD=y",
		attrs{"axis": {Type: desc.Ints, Value: ir.IntArray{0, 1, 2, 3}}}), `name:"t"`, "an XShape that nothing writes is no input")
}
