// Package programdesc reads and writes ProgramDesc, the protobuf message in .pdmodel and __model__ files.
// The numbers of fields throughout are those of Paddle's framework.proto.
package programdesc

import (
	"maps"
	"slices"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Program is a legacy program. Its first block is the main one; ops name the others by their position.
type Program struct {
	Blocks []*Block
	// Version is that of the Paddle that saved it: 2006002 for 2.6.2, and 0 if the file does not say.
	Version int64
	// OpVersions says which revision of each type of op the program was built with.
	OpVersions map[string]int
}

// Block is a list of ops, and the variables that are local to it.
type Block struct {
	// Parent is -1 for the main block.
	Parent int
	Vars   []*Var
	Ops    []*Op
}

// Var declares a variable.
type Var struct {
	Name string
	Type VarType

	Persistable, NeedCheckFeed, IsParameter, StopGradient bool
}

// VarType is what a variable holds. Only dense tensors, selected rows and tensor arrays have more than a Kind.
type VarType struct {
	Kind     Kind
	DType    tensor.DType
	Dims     tensor.Shape
	LoDLevel int
}

// Kind is a sort of variable.
type Kind int

// The kinds that inference programs use, numbered as in the file.
const (
	Dense        Kind = 7
	SelectedRows Kind = 8
	FeedList     Kind = 9
	FetchList    Kind = 10
	StepScopes   Kind = 11
	TensorArray  Kind = 13
	Raw          Kind = 17
)

// Op is one operation, which reads and writes variables by name.
type Op struct {
	Type            string
	Inputs, Outputs Slots
	Attrs           map[string]Attr
}

// Slots holds the names of the variables in each of an op's input or output slots.
type Slots map[string][]string

// Names returns the slots' names, sorted.
func (s Slots) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Attr is an attribute. The value of a list is an ir.Array, that of a block its position, and that of a variable its name.
type Attr struct {
	Type  AttrType
	Value ir.Attr
}

// AttrType is the type of an attribute.
type AttrType int

// The attribute types, numbered as in the file.
const (
	Int AttrType = iota
	Float
	String
	Ints
	Floats
	Strings
	Boolean
	Booleans
	BlockIndex
	Long
	BlockIndices
	Longs
	Float64s
	VarName
	VarNames
	Float64
	Scalar
	Scalars
)

// IsWeight reports whether the variable's contents are saved beside the program.
func (v *Var) IsWeight() bool {
	return v.Persistable && (v.Type.Kind == Dense || v.Type.Kind == SelectedRows)
}

// Parameters returns the weights in the order in which they are saved, which is that of their names.
func (p *Program) Parameters() []*Var {
	byName := map[string]*Var{}
	for _, block := range slices.Backward(p.Blocks) {
		for _, v := range block.Vars {
			if v.IsWeight() {
				byName[v.Name] = v
			}
		}
	}
	weights := make([]*Var, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		weights = append(weights, byName[name])
	}
	return weights
}
