package simd

import "strconv"

// Emitter is the part of a back end that writes instructions. It has a method for each group of operations.
type Emitter interface {
	Memory(in Instruction)
	Arithmetic(in Instruction)
	Integer(in Instruction)
	Control(in Instruction)
}

// IsControl reports whether the operation opens, divides or closes a branch or a loop.
func (op Op) IsControl() bool { return op >= OpIf }

// Emit hands the instruction to the method for its group.
func (in *Instruction) Emit(e Emitter) {
	switch {
	case in.Op.IsControl():
		e.Control(*in)
	case in.Op >= OpMoveInt:
		e.Integer(*in)
	case in.Op >= OpAdd:
		e.Arithmetic(*in)
	default:
		e.Memory(*in)
	}
}

// Jumper writes the control flow of an instruction set that has jumps in place of nested blocks.
type Jumper interface {
	Jump(label string)
	JumpIf(c Condition, label string)
	Place(label string)
	// PlaceLoop is Place for the head of a loop.
	PlaceLoop(label string)
}

// Labels turns the branches and loops of one function into jumps. The zero value is ready for a function.
type Labels struct {
	// open has the label that belongs to each branch or loop that has not ended.
	open []string
	made int
}

// New returns a label that the function does not have yet.
func (l *Labels) New() string {
	l.made++
	return "l" + strconv.Itoa(l.made)
}

// Lower writes an instruction of the control group.
func (l *Labels) Lower(in Instruction, to Jumper) {
	switch in.Op {
	case OpIf:
		to.JumpIf(in.Ints[0].Is(opposites[in.Relation], in.Ints[1]), l.push())
	case OpElse:
		otherwise := l.pop()
		to.Jump(l.push())
		to.Place(otherwise)
	case OpEndIf:
		to.Place(l.pop())
	case OpLoop:
		to.PlaceLoop(l.push())
	default:
		to.JumpIf(in.Ints[0].Is(in.Relation, in.Ints[1]), l.pop())
	}
}

// opposites has, for each relation, the one that holds between integers when it does not.
var opposites = [...]Relation{
	Equal: NotEqual, NotEqual: Equal, Less: GreaterEqual, LessEqual: Greater, Greater: LessEqual, GreaterEqual: Less,
}

func (l *Labels) push() string {
	label := l.New()
	l.open = append(l.open, label)
	return label
}

func (l *Labels) pop() string {
	label := l.open[len(l.open)-1]
	l.open = l.open[:len(l.open)-1]
	return label
}
