package simd

// A Format is a type narrower than float32 that weights are stored in. The numbers are those of package kernel.
type Format int

// The formats.
const (
	Int8 Format = iota
	Float16
	BFloat16
)

// Size returns the bytes in an element.
func (f Format) Size() int { return min(int(f)+1, 2) }

// LoadWidened reads Lanes finite elements of a format, as floats.
func (b *Builder) LoadWidened(from Address, format Format) Vec {
	return b.vector(Instruction{Op: OpLoadWidened, Address: from, Imm: int(format)})
}

// StoreLevels writes the lanes of one vector of int32, or of as many as then fill a vector, in size bytes each.
// They must fit the operand of the target's dots: bytes are unsigned where it has PairDots.
func (b *Builder) StoreLevels(to Address, size int, levels ...Vec) {
	b.emit(Instruction{Op: OpStoreLevels, Address: to, In: levels, Imm: size})
}

// AddBits adds lanes as int32.
func (b *Builder) AddBits(x, y Vec) Vec { return b.apply(OpAddBits, x, y) }

// MaxSigned takes the larger lanes as int32.
func (b *Builder) MaxSigned(x, y Vec) Vec { return b.apply(OpMaxSigned, x, y) }

// MaxUnsigned takes the larger lanes as uint32.
func (b *Builder) MaxUnsigned(x, y Vec) Vec { return b.apply(OpMaxUnsigned, x, y) }

// DotWords returns, in each lane, the sum of the products of its two int16.
func (b *Builder) DotWords(x, y Vec) Vec { return b.apply(OpDotWords, x, y) }

// DotPairs returns, in each half of a lane, the sum of the products of two bytes. That must fit in an int16.
func (b *Builder) DotPairs(unsigned, signed Vec) Vec { return b.apply(OpDotPairs, unsigned, signed) }

// AddWords adds the halves of lanes as int16. It goes with DotPairs.
func (b *Builder) AddWords(x, y Vec) Vec { return b.apply(OpAddWords, x, y) }

// SumWords returns, in each lane, the sum of its two int16. It goes with DotPairs.
func (b *Builder) SumWords(x Vec) Vec { return b.apply(OpSumWords, x) }

// AddDotBytes adds to each lane of sum the products of its four bytes in x and in signed.
// Those of x are unsigned where the target has PairDots.
func (b *Builder) AddDotBytes(sum, x, signed Vec) {
	b.emit(Instruction{Op: OpAddDotBytes, Out: sum, In: []Vec{x, signed, sum}})
}
