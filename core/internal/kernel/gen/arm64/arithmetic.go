package arm64

import (
	"fmt"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// An encoding is an instruction on four floats that Go's assembler does not know, and is written as a word.
type encoding struct {
	name string
	bits uint32
}

var (
	encodings = map[simd.Op]encoding{
		simd.OpAdd: {"fadd", 0x4e20d400}, simd.OpSub: {"fsub", 0x4ea0d400},
		simd.OpMul: {"fmul", 0x6e20dc00}, simd.OpDiv: {"fdiv", 0x6e20fc00},
		simd.OpSqrt: {"fsqrt", 0x6ea1f800}, simd.OpFloor: {"frintm", 0x4e219800}, simd.OpToFloat: {"scvtf", 0x4e21d800},
		simd.OpToInt: {"fcvtzs", 0x4ea1b800}, simd.OpMaxSigned: {"smax", 0x4ea06400}, simd.OpMaxUnsigned: {"umax", 0x6ea06400},
	}
	equal        = encoding{"fcmeq", 0x4e20e400}
	greater      = encoding{"fcmgt", 0x6ea0e400}
	greaterEqual = encoding{"fcmge", 0x6e20e400}
)

// The encodings that take an operand of another kind: lane 0 of a register, and a shift.
const (
	mulAddByLane = 0x4f801000
	shiftRight   = 0x4f000400
)

// mnemonics has the binary instructions that the assembler knows, with their arrangements.
var mnemonics = map[simd.Op][2]string{
	simd.OpAnd: {"VAND", "B16"}, simd.OpOr: {"VORR", "B16"}, simd.OpXor: {"VEOR", "B16"},
	simd.OpAddBits: {"VADD", "S4"}, simd.OpSubBits: {"VSUB", "S4"},
}

func (e *emitter) Arithmetic(in simd.Instruction) {
	switch x := in.In[0]; in.Op {
	case simd.OpMax:
		e.choose(in, x, simd.Greater, in.In[1], x, in.In[1])
	case simd.OpMin:
		e.choose(in, x, simd.Less, in.In[1], x, in.In[1])
	case simd.OpSelect:
		e.choose(in, x, in.Relation, in.In[1], in.In[2], in.In[3])
	case simd.OpMulAdd, simd.OpNegMulAdd:
		e.fused(in)
	case simd.OpAddDotBytes:
		e.addDotBytes(in)
	case simd.OpShiftLeft:
		e.line("VSHL $%d, V%d.S4, V%d.S4", in.Imm, number(x), number(in.Out))
	case simd.OpShiftRight:
		e.word(shiftRight|uint32(64-in.Imm)<<16, "sshr", fmt.Sprintf(", #%d", in.Imm), in.Out, x)
	case simd.OpEvenBlocks, simd.OpOddBlocks:
		mnemonic := map[simd.Op]string{simd.OpEvenBlocks: "VTRN1", simd.OpOddBlocks: "VTRN2"}[in.Op]
		e.binary(mnemonic, map[int]string{1: "S4", 2: "D2"}[in.Imm], in.Out, x, in.In[1])
	default:
		if known, ok := mnemonics[in.Op]; ok {
			e.binary(known[0], known[1], in.Out, x, in.In[1])
		} else {
			e.encode(encodings[in.Op], in.Out, in.In...)
		}
	}
}

func (e *emitter) binary(mnemonic, arrangement string, out, x, y simd.Vec) {
	e.line("%s V%d.%[5]s, V%[3]d.%[5]s, V%[4]d.%[5]s", mnemonic, number(y), number(x), number(out), arrangement)
}

func (e *emitter) encode(instruction encoding, out simd.Vec, in ...simd.Vec) {
	e.word(instruction.bits, instruction.name, "", out, in...)
}

// word puts registers into an encoding, and says in a comment what that is in Arm's syntax.
func (e *emitter) word(bits uint32, name, lastOperand string, out simd.Vec, in ...simd.Vec) {
	bits |= uint32(number(out))
	text := fmt.Sprintf("%s v%d.4s", name, number(out))
	for i, v := range in {
		bits |= uint32(number(v)) << [...]int{5, 16}[i]
		text += fmt.Sprintf(", v%d.4s", number(v))
	}
	e.line("WORD $0x%08x // %s%s", bits, text, lastOperand)
}

// fused always overwrites the addend, so a result that replaces a factor is made in the temporary.
func (e *emitter) fused(in simd.Instruction) {
	x, y, z, sum := in.In[0], in.In[1], in.In[2], in.Out
	if sum != z && (sum == x || sum == y) {
		sum = in.Temporaries[0]
	}
	e.move(sum, z)
	switch {
	case in.Op == simd.OpNegMulAdd:
		e.binary("VFMLS", "S4", sum, x, y)
	case in.FirstLane:
		e.word(mulAddByLane|uint32(number(y))<<16, "fmla", fmt.Sprintf(", v%d.s[0]", number(y)), sum, x)
	default:
		e.binary("VFMLA", "S4", sum, x, y)
	}
	e.move(in.Out, sum)
}

// choose serves Max and Min too, since fmax and fmin treat NaN in another way.
func (e *emitter) choose(in simd.Instruction, x simd.Vec, relation simd.Relation, y, yes, no simd.Vec) {
	switch relation {
	case simd.Less, simd.LessEqual:
		x, y = y, x
	case simd.NotEqual:
		yes, no = no, yes
	default:
	}
	compare, mask := [...]encoding{equal, equal, greater, greaterEqual, greater, greaterEqual}[relation], in.Temporaries[0]
	switch in.Out {
	case yes:
		e.encode(compare, mask, x, y)
		e.binary("VBIF", "B16", in.Out, no, mask)
	case no:
		e.encode(compare, mask, x, y)
		e.binary("VBIT", "B16", in.Out, yes, mask)
	default:
		e.encode(compare, in.Out, x, y)
		e.binary("VBSL", "B16", in.Out, yes, no)
	}
}
