package ir

import (
	"fmt"
	"slices"
)

// Builder adds ops to a block and infers their results. After its first error it adds nothing and returns
// nil or empty values, so a caller builds a whole expression and then checks [Builder.Err] once.
type Builder struct {
	dialects Dialects
	block    *Block
	before   *Op
	err      *error // shared with the builders made by At and Before
}

// Named gives arguments to [Builder.Op] by name.
type Named map[string]any

// NewBuilder returns a builder that appends to block.
func NewBuilder(dialects Dialects, block *Block) *Builder {
	return &Builder{dialects: dialects, block: block, err: new(error)}
}

// At returns a builder that appends to another block, and shares this one's error.
func (b *Builder) At(block *Block) *Builder {
	return &Builder{dialects: b.dialects, block: block, err: b.err}
}

// Before returns a builder that inserts in front of op, and shares this one's error.
func (b *Builder) Before(op *Op) *Builder {
	return &Builder{dialects: b.dialects, block: op.block, before: op, err: b.err}
}

// Err returns the first error.
func (b *Builder) Err() error { return *b.err }

// Fail records an error, unless there is one already.
func (b *Builder) Fail(err error) {
	if *b.err == nil {
		*b.err = err
	}
}

// Op adds an op, whose name may leave out the dialect pd_op. The arguments come in the order of its signature,
// and a last one of type [Named] may give others by name. Each is a *Value, a []*Value for a list, an [Attr],
// or a plain Go value (bool, int, float64, string, tensor.DType, or a slice of one). What is nil or left out
// takes its default. A Scalar or IntArray given as a number becomes a constant operand, as in Paddle.
func (b *Builder) Op(name string, args ...any) *Op {
	if b.Err() != nil {
		return nil
	}
	op, err := b.dialects.Bind(b, name, args)
	if err != nil {
		b.Fail(fmt.Errorf("%s: %w", name, err))
		return nil
	}
	return b.Insert(op)
}

// Value is like [Builder.Op], and returns the op's first result.
func (b *Builder) Value(name string, args ...any) *Value {
	if op := b.Op(name, args...); op != nil && len(op.results) > 0 {
		return op.results[0]
	}
	return &Value{}
}

// Insert adds an op made by [NewOp], as one with regions must be, and infers its results.
func (b *Builder) Insert(op *Op) *Op {
	if b.Err() == nil {
		b.Fail(op.Infer(b.dialects))
	}
	if b.Err() != nil {
		op.dropOperands()
		return nil
	}
	b.block.Insert(op, b.before)
	return op
}

// Combine makes a vector of values.
func (b *Builder) Combine(items ...*Value) *Value { return b.Value(CombineOp, items) }

// Split returns the items of a vector: the operands of its builtin.combine, or else the results of a new builtin.split.
func (b *Builder) Split(vector *Value) []*Value {
	if source := vector.Op(); source != nil && source.Name == CombineOp {
		return slices.Clone(source.operands)
	}
	if op := b.Op(SplitOp, vector); op != nil {
		return slices.Clone(op.results)
	}
	return nil
}

// Yield ends a region's block.
func (b *Builder) Yield(values ...*Value) { b.Op(YieldOp, values) }
