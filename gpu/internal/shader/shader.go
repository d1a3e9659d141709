// Package shader holds the compute shaders, and turns the steps of the driver package into dispatches of them.
// It makes no call to Vulkan.
package shader

import (
	"embed"
	"math"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

//go:generate ./compile.sh spirv

//go:embed spirv
var binaries embed.FS

// Code returns a shader's SPIR-V.
func Code(name string) ([]byte, error) { return binaries.ReadFile("spirv/" + name + ".spv") }

const (
	// Bindings is the number of storage buffers in a shader: the table, the result and the operands.
	Bindings = 2 + maxInputs
	// MaxBytes is the size of the largest buffer, which keeps indices well within 32 bits.
	MaxBytes = 1<<31 - 1
	// Threads is the size of a workgroup.
	Threads = 128

	// maxTurns bounds the turns of one thread's loops. Lavapipe silently ends them at 65535 in all,
	// and a GPU is reset if a thread runs for too long.
	maxTurns = 1 << 14
	word     = 4
)

// The buffers that the dispatches of one step pass to each other.
const (
	scratchA driver.Buffer = -1 - iota
	scratchB
)

// Dispatch is one run of a shader.
type Dispatch struct {
	Shader string
	// Constants specialise the shader. They never hold a size, so that a new size needs no new pipeline.
	Constants []int32
	// Buffers go to the bindings from 1 on.
	Buffers []driver.Buffer
	Push    []int32
	Groups  int
}

// Program is the dispatches of some steps.
type Program struct {
	Dispatches []Dispatch
	// Table is the contents of binding 0.
	Table []int32
	// Scratch holds the sizes of the buffers -1 and -2.
	Scratch [2]int
}

// Add appends the dispatches of a step. If no shader serves it, Add returns false and the program is spoilt.
func (p *Program) Add(step driver.Step) bool {
	switch s := step.(type) {
	case *driver.Copy:
		return p.copy(s)
	case *driver.Map:
		return s.DType == tensor.Float32 && p.formula(s)
	case *driver.Product:
		return s.DType == tensor.Float32 && p.product(s)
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
	if d.Groups > 0 {
		p.Dispatches = append(p.Dispatches, d)
	}
}

// store appends to the table, and returns where.
func (p *Program) store(values ...int) int {
	p.Table = append(p.Table, words(values...)...)
	return len(p.Table) - len(values)
}

// reserve makes a scratch buffer hold that many words.
func (p *Program) reserve(buffer driver.Buffer, count int) {
	p.Scratch[-1-buffer] = max(p.Scratch[-1-buffer], word*count)
}

func words(values ...int) []int32 {
	converted := make([]int32, len(values))
	for i, value := range values {
		converted[i] = int32(value)
	}
	return converted
}

func float(value float64) int { return int(int32(math.Float32bits(float32(value)))) }

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// present has a bit for each buffer that is not None.
func present(buffers ...driver.Buffer) (bits int) {
	for i, buffer := range buffers {
		bits |= flag(buffer != driver.None) << i
	}
	return bits
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
