package ir

import "fmt"

// The ops that give a program its structure. Every other op is known only to the registry.
const (
	ParameterOp = "builtin.parameter" // a weight, named by the attribute parameter_name
	CombineOp   = "builtin.combine"   // makes a vector of its operands
	SplitOp     = "builtin.split"     // gives every item of a vector
	SliceOp     = "builtin.slice"     // gives the item of a vector at the attribute index
	YieldOp     = "cf.yield"          // ends a region's block and gives its results
)

// Op is one operation.
type Op struct {
	// Name includes the dialect, as in "pd_op.add". A trailing underscore marks an in-place form.
	Name  string
	Attrs Attrs
	// Line is where the op stands in the text that it was parsed from, counting from 1, or else 0.
	// It survives passes: an op without one takes that of the op in front of which it is inserted.
	Line int

	operands     []*Value
	usePositions []int
	results      []*Value
	regions      []*Region

	block      *Block
	prev, next *Op
}

// NewOp returns an op that is in no block yet. It keeps attrs, which may be nil.
func NewOp(name string, operands []*Value, attrs Attrs, results ...Type) *Op {
	if attrs == nil {
		attrs = Attrs{}
	}
	op := &Op{Name: name, Attrs: attrs, operands: make([]*Value, 0, len(operands)), usePositions: make([]int, 0, len(operands))}
	for _, operand := range operands {
		op.AddOperand(operand)
	}
	for _, result := range results {
		op.AddResult(result)
	}
	return op
}

// Operands returns the values that the op reads. Change them with [Op.SetOperand], not through the slice.
func (op *Op) Operands() []*Value { return op.operands }

// Operand returns operand i, or nil if it is absent or past the end.
func (op *Op) Operand(i int) *Value { return at(op.operands, i) }

// AddOperand appends an operand.
func (op *Op) AddOperand(v *Value) {
	op.operands = append(op.operands, nil)
	op.usePositions = append(op.usePositions, 0)
	op.SetOperand(len(op.operands)-1, v)
}

// SetOperand changes operand i.
func (op *Op) SetOperand(i int, v *Value) {
	if old := op.operands[i]; old != nil {
		old.removeUse(op.usePositions[i])
	}
	op.operands[i] = v
	if v != nil {
		op.usePositions[i] = v.addUse(Use{op, i})
	}
}

// Results returns the values that the op gives. The caller must not change the slice.
func (op *Op) Results() []*Value { return op.results }

// Result returns result i, or nil if it is past the end.
func (op *Op) Result(i int) *Value { return at(op.results, i) }

// AddResult appends a result.
func (op *Op) AddResult(t Type) *Value {
	v := &Value{Type: t, op: op, index: len(op.results)}
	op.results = append(op.results, v)
	return v
}

// Regions returns the op's bodies. The caller must not change the slice.
func (op *Op) Regions() []*Region { return op.regions }

// AddRegion appends a region with an empty block.
func (op *Op) AddRegion() *Region {
	region := &Region{op: op}
	region.block = &Block{region: region}
	op.regions = append(op.regions, region)
	return region
}

// Block returns the block that holds the op, or nil.
func (op *Op) Block() *Block { return op.block }

// Next returns the op after this one in its block, or nil.
func (op *Op) Next() *Op { return op.next }

// Prev returns the op before this one in its block, or nil.
func (op *Op) Prev() *Op { return op.prev }

// Used reports whether anything reads one of the op's results.
func (op *Op) Used() bool {
	for _, result := range op.results {
		if len(result.uses) > 0 {
			return true
		}
	}
	return false
}

// Erase removes the op and its regions from the program. It is an error if a result is still read.
func (op *Op) Erase() error {
	if op.Used() {
		return fmt.Errorf("cannot erase %s: its result is still used", op.Name)
	}
	op.dropOperands()
	op.unlink()
	return nil
}

func (op *Op) dropOperands() {
	for i := range op.operands {
		op.SetOperand(i, nil)
	}
	for _, region := range op.regions {
		for inner := range region.block.Ops() {
			inner.dropOperands()
		}
	}
}

func (op *Op) unlink() {
	if op.block != nil {
		op.block.join(op.prev, op.next)
		op.block, op.prev, op.next = nil, nil, nil
	}
}

func at(values []*Value, i int) *Value {
	if i < 0 || i >= len(values) {
		return nil
	}
	return values[i]
}
