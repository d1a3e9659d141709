package amd64

import (
	"encoding/binary"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// The prefixes that a VEX encoding stands for.
const (
	noPrefix = iota
	prefix66
	prefixF3
	prefixF2
)

// matrix spells out an instruction of AMX, which Go's assembler does not know. All are VEX.128.0F38.W0.
func (e *emitter) matrix(in simd.Instruction) {
	const registers = 0xc0 // in the ModRM byte
	between := func(prefix, opcode uint8, first, second, third simd.Matrix) {
		e.spell(0xc4, 0xe2, ^uint8(third)&15<<3|prefix, opcode, registers|uint8(first)<<3|uint8(second))
	}
	switch m := in.Matrices; in.Op {
	case simd.OpOpenMatrices: // LDTILECFG
		e.LEAQ(e.constant(e.palette()...), scratch)
		e.matrixInMemory(noPrefix, 0x49, 0, scratch, reg.RSP, 0)
	case simd.OpCloseMatrices: // TILERELEASE
		between(noPrefix, 0x49, 0, 0, 0)
	case simd.OpClearMatrix: // TILEZERO
		between(prefixF2, 0x49, m[0], 0, 0)
	case simd.OpAddProduct: // TDPBF16PS
		between(prefixF3, 0x5c, m[0], m[1], m[2])
	case simd.OpAddByteProduct: // TDPBUSD
		between(prefix66, 0x5e, m[0], m[1], m[2])
	case simd.OpLoadMatrix: // TILELOADD
		e.matrixInMemory(prefixF2, 0x4b, m[0], gp(in.Address.Base), gp(in.Ints[0]), in.Address.Offset)
	default: // TILESTORED
		e.matrixInMemory(prefixF3, 0x4b, m[0], gp(in.Address.Base), gp(in.Ints[0]), in.Address.Offset)
	}
}

// matrixInMemory takes RSP to mean no index, as the encoding does.
func (e *emitter) matrixInMemory(prefix, opcode uint8, m simd.Matrix, base, index reg.GPPhysical, offset int) {
	const indexedWithLongOffset = 0x84
	b, x := uint8(base.PhysicalIndex()), uint8(index.PhysicalIndex())
	code := []uint8{0xc4, 0x80 | ^x&8<<3 | ^b&8<<2 | 2, 15<<3 | prefix, opcode, indexedWithLongOffset | uint8(m)<<3, x&7<<3 | b&7}
	e.spell(binary.LittleEndian.AppendUint32(code, uint32(offset))...)
}

// palette returns the configuration in which every matrix has its full size.
func (e *emitter) palette() []uint32 {
	const matrices, rowBytesAt, rowsAt = 8, 16, 48
	config, words := [64]byte{1}, make([]uint32, 16)
	for m := range matrices {
		config[rowBytesAt+2*m], config[rowsAt+m] = byte(e.Lanes*simd.FloatSize), byte(e.Lanes)
	}
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(config[4*i:])
	}
	return words
}

func (e *emitter) highHalves(in simd.Instruction) {
	const firstOrBothOthers = operand.U8(0xf8)
	both := e.vec(in.Temporaries[0])
	e.VPSRLD(operand.U8(16), e.vec(in.In[0]), both)
	e.VPTERNLOGD_BCST(firstOrBothOthers, e.constant(0xffff0000), e.vec(in.In[1]), both)
	e.move(in.Out, in.Temporaries[0])
}
