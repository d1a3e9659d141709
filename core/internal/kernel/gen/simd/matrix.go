package simd

// Matrix is one of eight registers that hold Lanes vectors each. A description chooses among them itself.
type Matrix uint8

// HighHalves returns lanes that have the upper 16 bits of x in their lower half, and those of y in their upper half.
// That makes a pair of bfloat16 from two floats.
func (b *Builder) HighHalves(x, y Vec) Vec { return b.apply(OpHighHalves, x, y) }

// WithMatrices runs body, outside of which no matrix may be used.
func (b *Builder) WithMatrices(body func()) {
	b.emit(Instruction{Op: OpOpenMatrices})
	body()
	b.emit(Instruction{Op: OpCloseMatrices})
}

// ClearMatrix makes every element zero.
func (b *Builder) ClearMatrix(m Matrix) {
	b.emit(Instruction{Op: OpClearMatrix, Matrices: []Matrix{m}})
}

// LoadMatrix reads rows that lie stride bytes apart, for a register stride and an address with no Index.
func (b *Builder) LoadMatrix(m Matrix, from Address, stride Int) {
	b.emit(Instruction{Op: OpLoadMatrix, Matrices: []Matrix{m}, Address: from, Ints: []Int{stride}})
}

// StoreMatrix is the reverse of LoadMatrix.
func (b *Builder) StoreMatrix(to Address, stride Int, m Matrix) {
	b.emit(Instruction{Op: OpStoreMatrix, Matrices: []Matrix{m}, Address: to, Ints: []Int{stride}})
}

// AddProduct adds x·y to a matrix of floats. The elements of x and y are pairs of bfloat16, which multiply as vectors do.
// Subnormal numbers count as zero.
func (b *Builder) AddProduct(sum, x, y Matrix) {
	b.emit(Instruction{Op: OpAddProduct, Matrices: []Matrix{sum, x, y}})
}

// AddByteProduct adds x·y to a matrix of int32. Their elements are four bytes each, unsigned in x and signed in y.
func (b *Builder) AddByteProduct(sum, x, y Matrix) {
	b.emit(Instruction{Op: OpAddByteProduct, Matrices: []Matrix{sum, x, y}})
}
