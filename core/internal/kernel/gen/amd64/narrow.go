package amd64

import (
	"encoding/binary"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

func (e *emitter) loadWidened(in simd.Instruction) {
	from, out := e.address(in.Address), e.vec(in.Out)
	switch simd.Format(in.Imm) {
	case simd.Int8:
		e.VPMOVSXBD(from, out)
		e.VCVTDQ2PS(out, out)
	case simd.Float16:
		e.VCVTPH2PS(from, out)
	case simd.BFloat16:
		e.VPMOVZXWD(from, out)
		e.VPSLLD(operand.U8(16), out, out)
	}
}

func (e *emitter) storeLevels(in simd.Instruction) {
	if e.masked() {
		store := map[int]mnemonic{1: e.VPMOVDB, 2: e.VPMOVDW}[in.Imm]
		for i, x := range in.In {
			store(e.vec(x), e.address(in.Address).Offset(i*e.Lanes*in.Imm))
		}
		return
	}
	if len(in.In) == 1 {
		e.storeFewLevels(in)
		return
	}
	// Packing works within each half of a register, so a permutation has to follow.
	packed, other := e.vec(in.Temporaries[0]), e.vec(in.Temporaries[1])
	e.VPACKSSDW(e.vec(in.In[1]), e.vec(in.In[0]), packed)
	if in.Imm == 1 {
		e.VPACKSSDW(e.vec(in.In[3]), e.vec(in.In[2]), other)
		e.VPACKUSWB(other, packed, packed)
		e.VMOVDQU(e.constant(0, 4, 1, 5, 2, 6, 3, 7), other)
		e.VPERMD(packed, other, packed)
	} else {
		e.VPERMQ(operand.U8(0xd8), packed, packed)
	}
	e.VMOVDQU(packed, e.address(in.Address))
}

// storeFewLevels stores one vector with AVX2.
func (e *emitter) storeFewLevels(in simd.Instruction) {
	packed := xmm(in.Temporaries[0])
	e.VEXTRACTI128(operand.U8(1), e.vec(in.In[0]), packed)
	e.VPACKSSDW(packed, xmm(in.In[0]), packed)
	if in.Imm == 1 {
		e.VPACKUSWB(packed, packed, packed)
		e.VMOVQ(packed, e.address(in.Address))
	} else {
		e.VMOVDQU(packed, e.address(in.Address))
	}
}

// sumWords reads its ones from memory, since a tile has no register to spare.
func (e *emitter) sumWords(in simd.Instruction) {
	e.VPMADDWD(e.constant(slices.Repeat([]uint32{0x00010001}, e.Lanes)...), e.vec(in.In[0]), e.vec(in.Out))
}

// addDotBytes spells out AVX-VNNI's VPDPBUSD, of which Go's assembler knows only the AVX-512 form.
func (e *emitter) addDotBytes(in simd.Instruction) {
	if e.masked() {
		e.VPDPBUSD(e.vec(in.In[1]), e.vec(in.In[0]), e.vec(in.Out))
		return
	}
	sum, unsigned, signed := uint8(in.Out-1), uint8(in.In[0]-1), uint8(in.In[1]-1)
	// VEX.256.66.0F38.W0 50 /r. The prefix holds register bits inverted.
	e.spell(0xc4, ^sum&8<<4|0x40|^signed&8<<2|2, ^unsigned&15<<3|5, 0x50, 0xc0|sum&7<<3|signed&7)
}

// spell writes the bytes of an instruction, of which there are at least four.
func (e *emitter) spell(code ...uint8) {
	e.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []operand.Op{operand.U32(binary.LittleEndian.Uint32(code))}})
	for _, rest := range code[4:] {
		e.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(rest)}})
	}
}
