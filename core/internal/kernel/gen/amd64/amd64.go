// Package amd64 holds the back ends for AVX2 and AVX-512, which write through avo.
package amd64

import (
	"bytes"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pir/pir/core/internal/kernel/gen/simd"
)

// The back ends. AVX2 also needs FMA and F16C; AVX512 needs its F, DQ and BW parts. Dots of bytes need VNNI.
var (
	AVX2   simd.Backend = backend{Name: "AVX2", Lanes: 8, Vectors: 16, Ints: len(ints), Gathers: true, WordDots: true, PairDots: true, ByteDots: true}
	AVX512 simd.Backend = backend{
		Name: "AVX512", Lanes: 16, Vectors: 32, Ints: len(ints), Gathers: true, WordDots: true, PairDots: true, ByteDots: true, Matrices: "AMX",
	}
)

// ints are the registers that kernels get. The frame pointer comes last, so that few use it.
var ints = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.RBP,
}

// scratch holds nothing from one instruction to the next, since dynamic linking overwrites it to reach constants.
var scratch = reg.R15

type backend simd.Target

func (b backend) Target() simd.Target { return simd.Target(b) }

// masked reports whether the target has mask registers.
func (b backend) masked() bool { return b.Lanes == 16 }

func (b backend) Temporaries(in simd.Instruction) int {
	switch in.Op {
	case simd.OpSelect, simd.OpStorePart:
		if !b.masked() {
			return 1
		}
	case simd.OpHighHalves:
		return 1
	case simd.OpGather:
		return 2
	case simd.OpStoreLevels:
		if !b.masked() {
			return 2
		}
	case simd.OpEvenBlocks, simd.OpOddBlocks:
		if in.Imm == 1 || (in.Imm == 4 && b.masked()) {
			return 1
		}
	default:
	}
	return 0
}

func (b backend) Assemble(functions []simd.Function) ([]byte, error) {
	e := &emitter{Context: build.NewContext(), backend: b}
	for _, function := range functions {
		e.function(function)
	}
	if len(e.pool) > 0 {
		e.StaticGlobal(poolName)
		e.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range e.pool {
			e.AppendDatum(operand.U32(word))
		}
	}
	file, err := e.Result()
	if err != nil {
		return nil, err
	}
	file.Includes = []string{"go_asm.h", "textflag.h"}
	checks := pass.Concat(
		pass.FunctionPass(alignNoTarget), pass.Verify, pass.FunctionPass(pass.EnsureBasePointerCalleeSaved), pass.FunctionPass(pass.RequiredISAExtensions),
	)
	if err := checks.Execute(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	return bytes.ReplaceAll(text, []byte("(args uintptr)"), []byte("(args)")), err
}

// emitter writes one file.
type emitter struct {
	*build.Context
	backend
	args string
	// pool is the file's constants.
	pool   []uint32
	labels simd.Labels
	// argsInScratch says that scratch is known to point to the arguments.
	argsInScratch bool
}

func (e *emitter) function(f simd.Function) {
	e.Function(f.Name)
	e.Attributes(attr.NOSPLIT)
	e.SignatureExpr("func(args uintptr)")
	e.args, e.labels, e.argsInScratch = f.Args, simd.Labels{}, false
	for _, in := range f.Code {
		in.Emit(e)
	}
	e.VZEROUPPER()
	e.RET()
}

const poolName = "constants"

// constant returns the address of some words in the pool.
func (e *emitter) constant(words ...uint32) operand.Mem {
	e.argsInScratch = false
	at := 0
	for at+len(words) <= len(e.pool) && !slices.Equal(e.pool[at:at+len(words)], words) {
		at++
	}
	if at+len(words) > len(e.pool) {
		at, e.pool = len(e.pool), append(e.pool, words...)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol(poolName), at*simd.FloatSize)
}

// address returns a memory operand, which for a field of the arguments depends on scratch.
func (e *emitter) address(a simd.Address) operand.Mem {
	if a.Field != "" {
		if !e.argsInScratch {
			e.MOVQ(operand.NewParamAddr("args", 0), scratch)
			e.argsInScratch = true
		}
		// go_asm.h defines this name as the field's offset.
		return operand.Mem{Symbol: operand.Symbol{Name: e.args + "_" + a.Field}, Disp: a.Offset, Base: scratch}
	}
	mem := operand.Mem{Base: gp(a.Base), Disp: a.Offset}
	if a.Index.Register != 0 {
		mem = mem.Idx(gp(a.Index), 1)
	}
	return mem
}

func gp(x simd.Int) reg.GPPhysical { return ints[x.Register-1] }

func (e *emitter) vec(v simd.Vec) reg.Register {
	if e.masked() {
		return reg.Vector.Lookup(reg.Index(v-1), reg.S512)
	}
	return reg.Vector.Lookup(reg.Index(v-1), reg.S256)
}

func xmm(v simd.Vec) reg.Register { return reg.Vector.Lookup(reg.Index(v-1), reg.S128) }
