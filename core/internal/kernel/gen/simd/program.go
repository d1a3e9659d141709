// Package simd is the language that micro-kernels are described in: operations on vectors of float32 and on
// integers, in virtual registers, inside structured loops and branches. It knows no instruction set.
package simd

// Target is all that a description may know about an instruction set.
type Target struct {
	// Name is that of the kernel.Set constant.
	Name string
	// Lanes is the number of float32 in a vector.
	Lanes int
	// Vectors and Ints count the registers that a kernel may hold at once. Nothing is ever spilled.
	Vectors, Ints int
	// ScalarFactors says that a multiply-add can take a factor from one lane: see Instruction.FirstLane.
	ScalarFactors bool
	// Recompiled says that an engine compiles the code again. Unless it is Checked, it moves a block's loads
	// ahead of its arithmetic, and spills what does not fit: so blocks must be short.
	Recompiled bool
	// Checked says that each new pointer costs a bounds check, but more offsets from the last two cost none.
	Checked bool
	// Gathers says that it has [Builder.Gather].
	Gathers bool
	// WordDots, PairDots and ByteDots say that it has [Builder.DotWords], [Builder.DotPairs] and [Builder.AddDotBytes].
	// The last is an extension, which a processor may lack.
	WordDots, PairDots, ByteDots bool
	// Matrices names the kernel.Set that adds [Matrix] registers to this one, if there is one.
	// Such a target has [Builder.HighHalves] too, and its partial loads and stores take from 0 to Lanes lanes.
	Matrices string
}

// Kernel describes a family of functions. For the Name "sum", package kernel declares a struct sumArgs with a
// method portable, and the generator adds a method run(Set) that calls the right function with that struct.
type Kernel struct {
	Name string
	// Variants lists the values that the struct's field variant may have. If it is nil there is no such field.
	Variants func(Target) []int
	Body     func(b *Builder, variant int)
	// NeedsMatrices says that it is only for targets that have Matrices.
	NeedsMatrices bool
}

// Backend turns functions into Go assembly for one instruction set.
type Backend interface {
	Target() Target
	// Temporaries returns the number of spare vector registers that an instruction needs.
	Temporaries(in Instruction) int
	// Assemble returns the text of one assembly file.
	Assemble(functions []Function) ([]byte, error)
}

// Function is one variant of a kernel, whose registers are numbered from 1 up to the Target's counts.
type Function struct {
	Name string
	// Args names the struct that the only parameter, args, points to.
	Args string
	Code []Instruction
}

// Vec is a vector register. Zero is none.
type Vec int

// Int is a 64-bit integer or a pointer: a register, or if Register is zero the constant Value.
type Int struct{ Register, Value int }

// Imm returns a constant, which must fit in 32 bits.
func Imm(value int) Int { return Int{Value: value} }

// FloatSize and IntSize are the bytes in a float32 and in an Int.
const (
	FloatSize = 4
	IntSize   = 8
)

// Address is Base + Index + Offset in bytes, or if Field is set, Offset bytes into that field of the arguments.
// Index is a register or absent.
type Address struct {
	Base, Index Int
	Field       string
	Offset      int
}

// Field returns the address of a field of the arguments. A slice's field begins with its pointer.
func Field(name string) Address { return Address{Field: name} }

// At returns the address that lies n floats after the pointer p.
func (p Int) At(n int) Address { return Address{Base: p}.At(n) }

// At returns the address n floats further on.
func (a Address) At(n int) Address {
	a.Offset += n * FloatSize
	return a
}

// Word returns the address n Ints further on.
func (a Address) Word(n int) Address {
	a.Offset += n * IntSize
	return a
}

// Plus returns the address that is further on by a number of bytes.
func (a Address) Plus(bytes Int) Address {
	if bytes.Register == 0 {
		a.Offset += bytes.Value
	} else {
		a.Index = bytes
	}
	return a
}

// Relation compares two signed integers or two floats. A NaN satisfies NotEqual alone.
type Relation uint8

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
)

// Condition is what a branch or a loop tests. X is a register.
type Condition struct {
	X        Int
	Relation Relation
	Y        Int
}

// Is returns the condition that x stands in a relation to y.
func (x Int) Is(relation Relation, y Int) Condition { return Condition{x, relation, y} }

// Op is what an instruction does. The method of [Builder] with the same name defines it.
type Op uint8

// The operations, in the groups of an [Emitter]: memory, arithmetic (on floats and on bits), integer and control.
const (
	OpConst Op = iota // Out = Imm's bits in every lane
	OpMove
	OpLoad
	OpLoadPart // Ints[0] lanes
	OpSplat
	OpStore
	OpStorePart // Ints[0] lanes
	OpStoreFirst
	OpLoadWidened // from the Format Imm
	OpStoreLevels // of Imm bytes each
	OpGather      // the floats that In[0] counts from the address
	OpPrefetch    // into the first cache if Imm is 1
	OpOpenMatrices
	OpCloseMatrices
	OpClearMatrix
	OpLoadMatrix  // whose rows lie Ints[0] bytes apart
	OpStoreMatrix // the same
	OpAddProduct
	OpAddByteProduct

	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMax
	OpMin
	OpSqrt
	OpFloor
	OpMulAdd
	OpNegMulAdd
	OpSelect // Out = In[0] Relation In[1] ? In[2] : In[3]

	OpAnd
	OpOr
	OpXor
	OpAddBits
	OpSubBits
	OpMaxSigned
	OpMaxUnsigned
	OpDotWords
	OpDotPairs
	OpAddWords
	OpSumWords
	OpAddDotBytes // Out = In[2] + In[0]·In[1], and is In[2]
	OpHighHalves
	OpShiftLeft  // by Imm
	OpShiftRight // by Imm
	OpToFloat
	OpToInt
	OpEvenBlocks // of Imm lanes
	OpOddBlocks  // of Imm lanes

	OpMoveInt
	OpLoadInt
	OpStoreInt
	OpAddInt
	OpSubInt
	OpMulInt

	OpIf // Ints[0] Relation Ints[1]
	OpElse
	OpEndIf
	OpLoop
	OpRepeat // the innermost loop, if Ints[0] Relation Ints[1]
)

// Instruction is one operation. A result may share its register with any operand, but not with a temporary.
// The first of two Ints is always a register.
type Instruction struct {
	Op          Op
	Out         Vec
	In          []Vec
	Temporaries []Vec
	IntOut      Int
	Ints        []Int
	Address     Address
	Relation    Relation
	Imm         int
	Matrices    []Matrix
	// FirstLane marks a Splat that need fill only that lane, and a multiply-add that must take In[1] from there.
	FirstLane bool
}
