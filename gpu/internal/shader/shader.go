// Package shader holds the compute shaders, and turns the steps of the driver package into dispatches of them.
// It makes no call to Vulkan.
package shader

import (
	"cmp"
	"embed"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

//go:generate ./compile.sh spirv

//go:embed spirv
var binaries embed.FS

const (
	// Bindings is the number of storage buffers in a shader: the table, the result and the operands.
	Bindings = 2 + maxInputs
	// Quad is the size of the largest load. Every binding must be padded to a multiple of it.
	Quad = 4 * word
	// MaxBytes is the size of the largest buffer. It keeps indices within 31 bits, even those of a dispatch's spare threads.
	MaxBytes = 1<<31 - 1<<16
	// Threads is the size of a workgroup, but for that of a [Tile].
	Threads = 128

	// maxIterations bounds the iterations of one thread's loops. Lavapipe silently ends them at 65535 in all,
	// and a GPU is reset if a thread runs for too long.
	maxIterations = 1 << 14
	word          = 4
)

// The buffers that a program adds to those of its steps. Weights in a form of their own have the numbers below these.
const (
	// ScratchA and ScratchB are what the dispatches of one step pass to each other.
	ScratchA driver.Buffer = -1 - iota
	ScratchB
	// Table is binding 0 of every dispatch.
	Table
	// Faults starts each run as zeros, and is read by [Program.Fault] after it.
	Faults
	firstForm
)

// Target is what the choice of shaders knows of a device.
type Target struct {
	// Subgroups says that compute shaders have subgroup arithmetic.
	Subgroups bool
	// Breadth is about how many workgroups it takes to keep the device busy.
	Breadth int
	// Tiles holds those that GEMMs and convolutions choose from, narrowest first. It is not empty.
	Tiles []RatedTile
}

// Kernel is a shader with values for its specialization constants. They never hold the size of a tensor,
// which would cost a pipeline for each, nor that of an array: MoltenVK before 1.3 silently keeps the default there.
type Kernel struct {
	Shader    string
	Constants []int32
}

// Code returns the shader's SPIR-V.
func (k Kernel) Code() ([]byte, error) { return binaries.ReadFile("spirv/" + k.Shader + ".spv") }

// Dispatch is one run of a kernel.
type Dispatch struct {
	Kernel
	// Buffers go to the bindings from 1 on.
	Buffers []driver.Buffer
	Push    []int32
	Groups  int
	// Work estimates the time that all its groups take, in the operations that a GEMM could do meanwhile.
	Work int64
	// Texels says that the shader also reads binding 2 as a texel buffer, at the binding after the storage buffers.
	Texels bool
}

// Program is the dispatches of some steps.
type Program struct {
	Dispatches []Dispatch
	// Ends holds, for each step, the number of dispatches up to its end.
	Ends []int
	// Spare lists the kernels that the steps would take at other sizes, so that a new size need compile nothing.
	Spare []Kernel
	// Table is the contents of the buffer of that name.
	Table []int32
	// Sizes holds those of the scratch buffers and of Faults.
	Sizes map[driver.Buffer]int
	// Weights holds the buffers whose contents never change.
	Weights map[driver.Buffer]Weight

	target    Target
	constants driver.Constants
	checks    []check
}

// NewProgram returns a program without steps.
func NewProgram(target Target, constants driver.Constants) *Program {
	return &Program{Sizes: map[driver.Buffer]int{}, Weights: map[driver.Buffer]Weight{}, target: target, constants: constants}
}

// Add appends the dispatches of a step. If no shader serves it, Add returns false and the program is spoilt.
func (p *Program) Add(step driver.Step) bool {
	first := len(p.Dispatches)
	served := p.add(step)
	for i := first; i < len(p.Dispatches); i++ { // any one of a step's dispatches may have most of its work
		d := &p.Dispatches[i]
		d.Work = cmp.Or(d.Work, arithmetic(step)+accessCost*int64(d.Groups)*Threads)
	}
	p.Ends = append(p.Ends, len(p.Dispatches))
	return served
}

// accessCost is about how many operations a GPU does in the time that it takes to read or write a float in memory.
const accessCost = 64

func arithmetic(step driver.Step) int64 {
	switch step.(type) {
	case *driver.GEMM, *driver.Conv:
		return step.FLOPs()
	}
	return accessCost * step.FLOPs() // each operation has an operand of its own
}

func (p *Program) add(step driver.Step) bool {
	switch s := step.(type) {
	case *driver.Copy:
		return p.copy(s)
	case *driver.Gather:
		return p.gather(s)
	case *driver.Update:
		return p.update(s)
	case *driver.Cast:
		return p.cast(s)
	case *driver.Compare:
		return p.compare(s)
	case *driver.Integer:
		return p.integer(s)
	case *driver.Where:
		return p.where(s)
	case *driver.Take:
		return p.take(s)
	case *driver.TopK:
		return p.topK(s)
	case *driver.Sample:
		return s.DType == tensor.Float32 && p.points(s)
	case *driver.Map:
		return s.DType == tensor.Float32 && p.formula(s)
	case *driver.GEMM:
		return s.DType == tensor.Float32 && p.gemm(s)
	case *driver.Conv:
		return s.DType == tensor.Float32 && p.conv(s)
	case *driver.Attention:
		return p.attention(s)
	case *driver.Reduce:
		return s.DType == tensor.Float32 && p.reduce(s, s.Extent)
	case *driver.Softmax:
		return s.DType == tensor.Float32 && p.softmax(s)
	case *driver.Norm:
		return s.DType == tensor.Float32 && p.norm(s)
	case *driver.Pool:
		return s.DType == tensor.Float32 && p.pool(s)
	case *driver.Resize:
		return s.DType == tensor.Float32 && p.resize(s)
	}
	return false
}

func (p *Program) dispatch(d Dispatch) {
	if d.Groups == 0 {
		p.Spare = append(p.Spare, d.Kernel)
		return
	}
	for _, id := range d.Buffers {
		if id > driver.None && p.constants(id) != nil {
			p.Weights[id] = Weight{Weight: p.constants(id)}
		}
	}
	p.bindFaults(&d)
	p.Dispatches = append(p.Dispatches, d)
}

// perElement dispatches a thread for each of count elements. Its push constants start with that.
func (p *Program) perElement(kernel Kernel, count int, buffers []driver.Buffer, push ...int) {
	p.dispatch(Dispatch{Kernel: kernel, Buffers: buffers, Push: append(words(count), words(push...)...), Groups: ceilDiv(count, Threads)})
}

// store appends to the table, and returns where.
func (p *Program) store(values ...int) int {
	p.Table = append(p.Table, words(values...)...)
	return len(p.Table) - len(values)
}

// reserve makes one of the program's own buffers hold that many words.
func (p *Program) reserve(buffer driver.Buffer, count int) {
	p.Sizes[buffer] = max(p.Sizes[buffer], word*count)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
