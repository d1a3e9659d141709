package simd

import "math"

// Builder collects the instructions of one function. Each operation returns a new register; [Builder.Set] and
// [Builder.SetInt] overwrite an old one, at no cost if they directly follow the operation that made the value.
type Builder struct {
	Target
	code      []Instruction
	registers int
}

// Var returns a vector register without a value, for the branches that follow to Set.
func (b *Builder) Var() Vec {
	b.registers++
	return Vec(b.registers)
}

func (b *Builder) emit(in Instruction) { b.code = append(b.code, in) }

func (b *Builder) vector(in Instruction) Vec {
	in.Out = b.Var()
	b.emit(in)
	return in.Out
}

func (b *Builder) apply(op Op, in ...Vec) Vec { return b.vector(Instruction{Op: op, In: in}) }

// Set overwrites a register.
func (b *Builder) Set(to, from Vec) { b.emit(Instruction{Op: OpMove, Out: to, In: []Vec{from}}) }

// Const returns a value in every lane. It costs a load where it stands, and holds a register only while in use.
func (b *Builder) Const(value float32) Vec { return b.Bits(math.Float32bits(value)) }

// Bits is Const for a bit pattern.
func (b *Builder) Bits(bits uint32) Vec { return b.vector(Instruction{Op: OpConst, Imm: int(bits)}) }

// Load reads a vector, which need not be aligned.
func (b *Builder) Load(from Address) Vec { return b.vector(Instruction{Op: OpLoad, Address: from}) }

// LoadPart reads the first n lanes, for a register n in 1..Lanes, and zeroes the rest.
func (b *Builder) LoadPart(from Address, n Int) Vec {
	return b.vector(Instruction{Op: OpLoadPart, Address: from, Ints: []Int{n}})
}

// Splat reads one float into every lane.
func (b *Builder) Splat(from Address) Vec { return b.vector(Instruction{Op: OpSplat, Address: from}) }

// Gather reads into each lane the float that lies so many, as an int32, after the pointer base.
func (b *Builder) Gather(base Int, indices Vec) Vec {
	return b.vector(Instruction{Op: OpGather, Address: base.At(0), In: []Vec{indices}})
}

// Store writes a vector.
func (b *Builder) Store(to Address, x Vec) {
	b.emit(Instruction{Op: OpStore, Address: to, In: []Vec{x}})
}

// StorePart writes the first n lanes, for a register n in 1..Lanes-1.
func (b *Builder) StorePart(to Address, x Vec, n Int) {
	b.emit(Instruction{Op: OpStorePart, Address: to, In: []Vec{x}, Ints: []Int{n}})
}

// StoreFirst writes the first lane.
func (b *Builder) StoreFirst(to Address, x Vec) {
	b.emit(Instruction{Op: OpStoreFirst, Address: to, In: []Vec{x}})
}

// Prefetch hints that an address, which need not be valid, will be read before long.
func (b *Builder) Prefetch(at Address) { b.emit(Instruction{Op: OpPrefetch, Address: at}) }

// PrefetchNear is like Prefetch, for an address that is needed so soon that it belongs in the first cache.
func (b *Builder) PrefetchNear(at Address) { b.emit(Instruction{Op: OpPrefetch, Address: at, Imm: 1}) }

// Add returns x + y.
func (b *Builder) Add(x, y Vec) Vec { return b.apply(OpAdd, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y Vec) Vec { return b.apply(OpSub, x, y) }

// Mul returns x·y.
func (b *Builder) Mul(x, y Vec) Vec { return b.apply(OpMul, x, y) }

// Div returns x / y.
func (b *Builder) Div(x, y Vec) Vec { return b.apply(OpDiv, x, y) }

// Max returns x if x > y, else y: so y if either is NaN.
func (b *Builder) Max(x, y Vec) Vec { return b.apply(OpMax, x, y) }

// Min returns x if x < y, else y: so y if either is NaN.
func (b *Builder) Min(x, y Vec) Vec { return b.apply(OpMin, x, y) }

// Sqrt returns the square root.
func (b *Builder) Sqrt(x Vec) Vec { return b.apply(OpSqrt, x) }

// Floor rounds down.
func (b *Builder) Floor(x Vec) Vec { return b.apply(OpFloor, x) }

// MulAdd returns x·y + z, rounded once where the target can.
func (b *Builder) MulAdd(x, y, z Vec) Vec { return b.apply(OpMulAdd, x, y, z) }

// NegMulAdd returns z - x·y, rounded once where the target can.
func (b *Builder) NegMulAdd(x, y, z Vec) Vec { return b.apply(OpNegMulAdd, x, y, z) }

// Select returns yes in the lanes where x stands in the relation to y, and no in the others.
func (b *Builder) Select(x Vec, relation Relation, y, yes, no Vec) Vec {
	return b.vector(Instruction{Op: OpSelect, Relation: relation, In: []Vec{x, y, yes, no}})
}

// And returns x & y.
func (b *Builder) And(x, y Vec) Vec { return b.apply(OpAnd, x, y) }

// Or returns x | y.
func (b *Builder) Or(x, y Vec) Vec { return b.apply(OpOr, x, y) }

// Xor returns x ^ y.
func (b *Builder) Xor(x, y Vec) Vec { return b.apply(OpXor, x, y) }

// SubBits subtracts lanes as int32.
func (b *Builder) SubBits(x, y Vec) Vec { return b.apply(OpSubBits, x, y) }

// ShiftLeft shifts lanes as int32.
func (b *Builder) ShiftLeft(x Vec, bits int) Vec {
	return b.vector(Instruction{Op: OpShiftLeft, In: []Vec{x}, Imm: bits})
}

// ShiftRight shifts lanes as int32, keeping their signs.
func (b *Builder) ShiftRight(x Vec, bits int) Vec {
	return b.vector(Instruction{Op: OpShiftRight, In: []Vec{x}, Imm: bits})
}

// ToFloat converts lanes from int32.
func (b *Builder) ToFloat(x Vec) Vec { return b.apply(OpToFloat, x) }

// ToInt converts lanes to int32, towards zero. What does not fit gives any value.
func (b *Builder) ToInt(x Vec) Vec { return b.apply(OpToInt, x) }

// EvenBlocks cuts x and y into blocks of width lanes, a power of two below Lanes, and returns x0 y0 x2 y2 ...
func (b *Builder) EvenBlocks(x, y Vec, width int) Vec {
	return b.vector(Instruction{Op: OpEvenBlocks, In: []Vec{x, y}, Imm: width})
}

// OddBlocks is like EvenBlocks, and returns x1 y1 x3 y3 ...
func (b *Builder) OddBlocks(x, y Vec, width int) Vec {
	return b.vector(Instruction{Op: OpOddBlocks, In: []Vec{x, y}, Imm: width})
}

// Fold combines the lanes of x, as with b.Add or b.Max, and returns the result in every lane.
func (b *Builder) Fold(x Vec, combine func(x, y Vec) Vec) Vec {
	for width := b.Lanes / 2; width > 0; width /= 2 {
		x = combine(b.EvenBlocks(x, x, width), b.OddBlocks(x, x, width))
	}
	return x
}

// Transpose replaces the Lanes rows of a square with its columns.
func (b *Builder) Transpose(rows []Vec) {
	for width := 1; width < b.Lanes; width *= 2 {
		for i := range rows {
			if i&width == 0 {
				x, y := rows[i], rows[i+width]
				rows[i], rows[i+width] = b.EvenBlocks(x, y, width), b.OddBlocks(x, y, width)
			}
		}
	}
}
