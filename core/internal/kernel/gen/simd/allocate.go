package simd

import (
	"fmt"
	"slices"
	"strconv"
)

// Compile returns the functions of a kernel for a back end, in the order of its variants.
func (k Kernel) Compile(backend Backend) ([]Function, error) {
	target := backend.Target()
	var functions []Function
	for _, variant := range k.VariantsFor(target) {
		b := &Builder{Target: target}
		k.Body(b, variant)
		b.coalesce()
		if target.ScalarFactors {
			b.markScalarFactors()
		}
		for i := range b.code {
			for range backend.Temporaries(b.code[i]) {
				b.code[i].Temporaries = append(b.code[i].Temporaries, b.Var())
			}
		}
		name := k.Symbol(target, variant)
		if err := b.allocate(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		functions = append(functions, Function{Name: name, Args: k.Name + "Args", Code: b.code})
	}
	return functions, nil
}

// Suits reports whether a target can run the kernel.
func (k Kernel) Suits(target Target) bool { return !k.NeedsMatrices || target.Matrices != "" }

// VariantsFor lists a target's variants. A kernel that declares none has the one variant 0.
func (k Kernel) VariantsFor(target Target) []int {
	if k.Variants == nil {
		return []int{0}
	}
	return k.Variants(target)
}

// Symbol returns the name of one variant's function.
func (k Kernel) Symbol(target Target, variant int) string {
	if k.Variants == nil {
		return k.Name + target.Name
	}
	return k.Name + strconv.Itoa(variant) + target.Name
}

// operand is a place in an instruction that names a register.
type operand struct {
	register *int
	vector   bool
}

func operands(vectors []*Vec, ints ...*Int) []operand {
	var all []operand
	for _, v := range vectors {
		all = append(all, operand{(*int)(v), true})
	}
	for _, x := range ints {
		all = append(all, operand{&x.Register, false})
	}
	return slices.DeleteFunc(all, func(o operand) bool { return *o.register == 0 })
}

func pointers[T any](values []T) []*T {
	all := make([]*T, len(values))
	for i := range values {
		all[i] = &values[i]
	}
	return all
}

func (in *Instruction) reads() []operand {
	return operands(pointers(in.In), append(pointers(in.Ints), &in.Address.Base, &in.Address.Index)...)
}

func (in *Instruction) writes() []operand { return operands([]*Vec{&in.Out}, &in.IntOut) }

func (in *Instruction) mentions() []operand {
	return slices.Concat(in.reads(), operands(pointers(in.Temporaries)), in.writes())
}

// coalesce removes each move of a value that the instruction before made for it alone.
func (b *Builder) coalesce() {
	mentions := make([]int, b.registers+1)
	for i := range b.code {
		for _, o := range b.code[i].mentions() {
			mentions[*o.register]++
		}
	}
	var code []Instruction
	for _, in := range b.code {
		if (in.Op == OpMove || in.Op == OpMoveInt) && len(code) > 0 {
			from, made := in.reads(), code[len(code)-1].writes()
			if len(from) == 1 && len(made) == 1 && *from[0].register == *made[0].register && mentions[*made[0].register] == 2 {
				*made[0].register = *in.writes()[0].register
				continue
			}
		}
		code = append(code, in)
	}
	b.code = code
}

// lastUses returns, for each register, the last instruction at which it must be kept.
// What enters a loop from outside is kept until the loop ends.
func (b *Builder) lastUses() []int {
	first, last := slices.Repeat([]int{len(b.code)}, b.registers+1), make([]int, b.registers+1)
	var loops []int
	for i := range b.code {
		for _, o := range b.code[i].mentions() {
			first[*o.register], last[*o.register] = min(first[*o.register], i), i
		}
		if b.code[i].Op == OpLoop {
			loops = append(loops, i)
		}
		if b.code[i].Op == OpRepeat {
			start := loops[len(loops)-1]
			loops = loops[:len(loops)-1]
			for r := range last {
				if first[r] < start && last[r] > start {
					last[r] = i
				}
			}
		}
	}
	return last
}

// allocate replaces virtual registers with real ones by a linear scan.
func (b *Builder) allocate() error {
	last, assigned := b.lastUses(), make([]int, b.registers+1)
	vectors, ints := newFile("vector", b.Vectors), newFile("integer", b.Ints)
	for i := range b.code {
		in := &b.code[i]
		in.In, in.Ints = slices.Clone(in.In), slices.Clone(in.Ints)
		for _, o := range in.mentions() {
			virtual, registers := *o.register, ints
			if o.vector {
				registers = vectors
			}
			if assigned[virtual] == 0 {
				if slices.Contains(in.reads(), o) {
					return fmt.Errorf("instruction %d reads a register that has no value", i)
				}
				register := registers.choose(in, i, o)
				if register == 0 {
					return fmt.Errorf("instruction %d needs more than %d %s registers", i, len(registers.busyUntil), registers.kind)
				}
				assigned[virtual], registers.busyUntil[register-1] = register, last[virtual]
			}
			*o.register = assigned[virtual]
		}
	}
	return nil
}

// file is the real registers of one kind.
type file struct {
	kind string
	// busyUntil has, for each register, the last use of the value in it.
	busyUntil []int
}

func newFile(kind string, size int) file { return file{kind, slices.Repeat([]int{-1}, size)} }

// choose returns a register for a temporary or a result of the instruction at a position, or 0 if none is free.
// A result takes that of an operand that dies there, which saves a move where instructions overwrite an operand.
func (f file) choose(in *Instruction, position int, o operand) int {
	if slices.Contains(in.writes(), o) {
		reads := in.reads()
		if in.Op == OpMulAdd || in.Op == OpNegMulAdd {
			slices.Reverse(reads) // Some targets can overwrite only the addend.
		}
		for _, read := range reads {
			if read.vector == o.vector && f.busyUntil[*read.register-1] == position {
				return *read.register
			}
		}
	}
	return 1 + slices.IndexFunc(f.busyUntil, func(until int) bool { return until < position })
}
