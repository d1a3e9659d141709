package simd

func (b *Builder) integer(in Instruction) Int {
	in.IntOut = Int{Register: int(b.Var())}
	b.emit(in)
	return in.IntOut
}

// Copy returns a new register that holds x.
func (b *Builder) Copy(x Int) Int { return b.integer(Instruction{Op: OpMoveInt, Ints: []Int{x}}) }

// SetInt overwrites a register.
func (b *Builder) SetInt(to, from Int) {
	b.emit(Instruction{Op: OpMoveInt, IntOut: to, Ints: []Int{from}})
}

// LoadInt reads an int or a pointer.
func (b *Builder) LoadInt(from Address) Int {
	return b.integer(Instruction{Op: OpLoadInt, Address: from})
}

// StoreInt writes the register x.
func (b *Builder) StoreInt(to Address, x Int) {
	b.emit(Instruction{Op: OpStoreInt, Address: to, Ints: []Int{x}})
}

// Arg reads an argument that is an int, or the pointer of one that is a slice.
func (b *Builder) Arg(field string) Int { return b.LoadInt(Field(field)) }

// Len reads the length of an argument that is a slice.
func (b *Builder) Len(field string) Int { return b.LoadInt(Field(field).Word(1)) }

// Stride reads an argument that counts floats, as bytes.
func (b *Builder) Stride(field string) Int { return b.MulInt(b.Arg(field), Imm(FloatSize)) }

// AddInt returns x + y, for a register x.
func (b *Builder) AddInt(x, y Int) Int {
	return b.integer(Instruction{Op: OpAddInt, Ints: []Int{x, y}})
}

// SubInt returns x - y, for a register x.
func (b *Builder) SubInt(x, y Int) Int {
	return b.integer(Instruction{Op: OpSubInt, Ints: []Int{x, y}})
}

// MulInt returns x·y, for a register x.
func (b *Builder) MulInt(x, y Int) Int {
	return b.integer(Instruction{Op: OpMulInt, Ints: []Int{x, y}})
}

// Advance adds to the register x.
func (b *Builder) Advance(x, by Int) { b.SetInt(x, b.AddInt(x, by)) }

func (b *Builder) branch(op Op, c Condition) {
	b.emit(Instruction{Op: op, Relation: c.Relation, Ints: []Int{c.X, c.Y}})
}

// If runs then if the condition holds. Registers made inside a branch or a loop must not be used after it.
func (b *Builder) If(c Condition, then func()) {
	b.branch(OpIf, c)
	then()
	b.emit(Instruction{Op: OpEndIf})
}

// IfElse runs one of two branches.
func (b *Builder) IfElse(c Condition, then, otherwise func()) {
	b.If(c, func() {
		then()
		b.emit(Instruction{Op: OpElse})
		otherwise()
	})
}

// Loop runs body once, and again for as long as the condition that it returns holds.
func (b *Builder) Loop(body func() Condition) {
	b.emit(Instruction{Op: OpLoop})
	b.branch(OpRepeat, body())
}

// While runs body for as long as the condition holds.
func (b *Builder) While(c Condition, body func()) {
	b.If(c, func() {
		b.Loop(func() Condition {
			body()
			return c
		})
	})
}

// Consume runs body, and takes step from the register n, for as long as n has that much left.
func (b *Builder) Consume(n Int, step int, body func()) {
	b.While(n.Is(GreaterEqual, Imm(step)), func() {
		body()
		b.Advance(n, Imm(-step))
	})
}
