package meter

import "github.com/pir/pir/native/internal/wasmfile"

// An opcode is one byte, or a prefix and a byte.
type opcode uint16

const (
	unreachable     opcode = 0x00
	nop             opcode = 0x01
	block           opcode = 0x02
	loop            opcode = 0x03
	ifThen          opcode = 0x04
	orElse          opcode = 0x05
	throw           opcode = 0x08
	throwRef        opcode = 0x0a
	end             opcode = 0x0b
	br              opcode = 0x0c
	brIf            opcode = 0x0d
	brTable         opcode = 0x0e
	ret             opcode = 0x0f
	call            opcode = 0x10
	callIndirect    opcode = 0x11
	drop            opcode = 0x1a
	choose          opcode = 0x1b
	chooseTyped     opcode = 0x1c
	tryTable        opcode = 0x1f
	localGet        opcode = 0x20
	localSet        opcode = 0x21
	globalGet       opcode = 0x23
	globalSet       opcode = 0x24
	tableSet        opcode = 0x26
	firstAccess     opcode = 0x28
	memorySize      opcode = 0x3f
	memoryGrow      opcode = 0x40
	i32Const        opcode = 0x41
	i64Const        opcode = 0x42
	f32Const        opcode = 0x43
	f64Const        opcode = 0x44
	firstNumeric    opcode = 0x45
	i32IsZero       opcode = 0x45
	i32Above        opcode = 0x4b
	i32Add          opcode = 0x6a
	i32Sub          opcode = 0x6b
	lastNumeric     opcode = 0xc4
	refNull         opcode = 0xd0
	refIsNull       opcode = 0xd1
	refFunc         opcode = 0xd2
	bulkPrefix      opcode = 0xfc
	vectorPrefix    opcode = 0xfd
	firstTruncation opcode = 0xfc00
	lastTruncation  opcode = 0xfc07
	memoryInit      opcode = 0xfc08
	dataDrop        opcode = 0xfc09
	memoryCopy      opcode = 0xfc0a
	memoryFill      opcode = 0xfc0b
	tableInit       opcode = 0xfc0c
	elemDrop        opcode = 0xfc0d
	tableCopy       opcode = 0xfc0e
	tableGrow       opcode = 0xfc0f
	tableFill       opcode = 0xfc11
)

// The bytes that stand for types.
const (
	noResult     = 0x40
	functionType = 0x60
	i32          = 0x7f
	mutable      = 1
)

// code is a run of instructions.
type code []byte

// op appends an instruction whose operands are unsigned.
func (c code) op(op opcode, operands ...int) code {
	if op > 0xff {
		c = append(c, byte(op>>8))
	}
	c = append(c, byte(op))
	for _, operand := range operands {
		c = wasmfile.AppendNumber(c, operand)
	}
	return c
}

// constant pushes a number that is not negative.
func (c code) constant(n int) code {
	c = c.op(i32Const, n)
	if last := len(c) - 1; c[last] >= 0x40 { // which would read as a sign
		c[last] |= 0x80
		c = append(c, 0)
	}
	return c
}

// get pushes some locals.
func (c code) get(locals ...int) code {
	for _, local := range locals {
		c = c.op(localGet, local)
	}
	return c
}
