package programdesc

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// FirstByte starts every program that Paddle saves: it is the tag of the first block.
const FirstByte = 0x0a

// Read decodes a program.
func Read(data []byte) (*Program, error) {
	r := new(reader)
	p := r.program(data)
	if len(p.Blocks) == 0 {
		r.fail("it has no blocks")
	}
	if r.err != nil {
		return nil, fmt.Errorf("not a whole Paddle program (ProgramDesc): %w", r.err)
	}
	return p, nil
}

func (r *reader) program(data []byte) *Program {
	p := &Program{OpVersions: map[string]int{}}
	for f := range r.fields(data) {
		switch f.number {
		case 1:
			p.Blocks = append(p.Blocks, r.block(f))
		case 4:
			p.Version = int64(r.version(f))
		case 5:
			for pair := range r.message(f) {
				opType, version := r.opVersion(pair)
				p.OpVersions[opType] = version
			}
		}
	}
	return p
}

func (r *reader) version(source field) (version int) {
	for f := range r.message(source) {
		if f.number == 1 {
			version = r.integer(f)
		}
	}
	return version
}

func (r *reader) opVersion(source field) (opType string, version int) {
	for f := range r.message(source) {
		switch f.number {
		case 1:
			opType = r.text(f)
		case 2:
			version = r.version(f)
		}
	}
	return opType, version
}

func (r *reader) block(source field) *Block {
	b := new(Block)
	hasParent := false
	for f := range r.message(source) {
		switch f.number {
		case 2:
			b.Parent, hasParent = int(int32(r.integer(f))), true
		case 3:
			b.Vars = append(b.Vars, r.variable(f))
		case 4:
			b.Ops = append(b.Ops, r.op(f))
		}
	}
	if !hasParent {
		r.fail("a block does not name its parent")
	}
	return b
}

func (r *reader) variable(source field) *Var {
	v := new(Var)
	for f := range r.message(source) {
		switch f.number {
		case 1:
			v.Name = r.text(f)
		case 2:
			v.Type = r.varType(f)
		case 3:
			v.Persistable = r.flag(f)
		case 4:
			v.NeedCheckFeed = r.flag(f)
		case 5:
			v.IsParameter = r.flag(f)
		case 6:
			v.StopGradient = r.flag(f)
		}
	}
	if v.Name == "" {
		r.fail("a variable has no name")
	}
	return v
}

func (r *reader) varType(source field) (t VarType) {
	for f := range r.message(source) {
		switch f.number {
		case 1:
			t.Kind = Kind(r.integer(f))
		case 2:
			t.DType, t.Dims = r.tensorDesc(f)
		case 3, 4:
			for inner := range r.message(f) {
				switch inner.number {
				case 1:
					t.DType, t.Dims = r.tensorDesc(inner)
				case 2:
					t.LoDLevel = r.integer(inner)
				}
			}
		}
	}
	return t
}

func (r *reader) tensorDesc(source field) (dtype tensor.DType, dims tensor.Shape) {
	for f := range r.message(source) {
		switch f.number {
		case 1:
			dtype = legacy.DType(r.integer(f))
		case 2:
			for dim := range r.repeated(f, protowire.VarintType) {
				if dims = append(dims, max(r.integer(dim), tensor.Unknown)); len(dims) > tensor.MaxRank {
					r.fail("a variable's rank is past the limit of %d", tensor.MaxRank)
				}
			}
		}
	}
	return dtype, dims
}

func (r *reader) op(source field) *Op {
	if r.ops++; r.ops > ir.MaxOps {
		r.fail("it is past the limit of %d ops", ir.MaxOps)
	}
	op := &Op{Inputs: Slots{}, Outputs: Slots{}, Attrs: map[string]Attr{}}
	for f := range r.message(source) {
		switch f.number {
		case 1:
			r.slot(f, op.Inputs)
		case 2:
			r.slot(f, op.Outputs)
		case 3:
			op.Type = r.text(f)
		case 4:
			name, attr := r.attr(f)
			op.Attrs[name] = attr
		}
	}
	if op.Type == "" {
		r.fail("an op has no type")
	}
	return op
}

func (r *reader) slot(source field, slots Slots) {
	var name string
	var variables []string
	for f := range r.message(source) {
		switch f.number {
		case 1:
			name = r.text(f)
		case 2:
			variables = append(variables, r.text(f))
		}
	}
	slots[name] = variables
}
