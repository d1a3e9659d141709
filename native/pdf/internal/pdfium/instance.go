package pdfium

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/pir/pir/native/internal/wasmhost"
)

// scratchBytes is the room for a call's results, of which a font's name is the longest.
const scratchBytes = 256

// Instance is one PDFium with its own memory, for one goroutine at a time. Its handles are used only inside [Instance.Run].
// After a failure every call gives zeros, and Run reports the failure.
type Instance struct {
	module      api.Module
	release     func()
	memoryLimit int64
	functions   map[string]api.Function
	stack       [12]uint64
	scratch     uint64

	ctx context.Context
	err error

	files     []io.ReaderAt
	bytesRead int64
	output    io.Writer
}

type instanceKey struct{}

// Start returns a new instance.
func (r *Runtime) Start(ctx context.Context) (*Instance, error) {
	in := &Instance{memoryLimit: r.memoryLimit, functions: map[string]api.Function{}}
	ctx, in.release = wasmhost.WithMappedMemory(ctx)
	var err error
	if in.module, err = r.runtime.InstantiateModule(ctx, r.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions()); err != nil {
		in.release()
		return nil, err
	}
	err = in.Run(ctx, func() error {
		in.call("_initialize")
		in.call("FPDF_InitLibrary")
		in.scratch = in.allocate(scratchBytes)
		return nil
	})
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Close gives the instance's memory back, with every document in it.
func (in *Instance) Close() {
	_ = in.module.Close(context.Background()) // it has no files to flush
	in.release()
}

// Run calls work, and stops PDFium within it when ctx is done. A failure of the instance comes before work's own error.
func (in *Instance) Run(ctx context.Context, work func() error) error {
	in.ctx = context.WithValue(ctx, instanceKey{}, in)
	err := work()
	return cmp.Or(in.err, err)
}

// Failed reports whether the instance is of no more use.
func (in *Instance) Failed() bool { return in.err != nil }

// BytesRead returns how much PDFium has read of its files. It keeps most of that until their documents are closed.
func (in *Instance) BytesRead() int64 { return in.bytesRead }

// call returns the function's result, if it has one.
func (in *Instance) call(name string, args ...uint64) uint64 {
	if in.err != nil {
		return 0
	}
	function := in.functions[name]
	if function == nil {
		function = in.module.ExportedFunction(name)
		in.functions[name] = function
	}
	copy(in.stack[:], args)
	if err := function.CallWithStack(in.ctx, in.stack[:]); err != nil {
		in.fail(in.explain(err))
		return 0
	}
	return in.stack[0]
}

// int calls a function that returns an int. Only the lower half of such a result is defined.
func (in *Instance) int(name string, args ...uint64) int { return int(int32(in.call(name, args...))) }

func (in *Instance) bool(name string, args ...uint64) bool { return in.int(name, args...) != 0 }

func (in *Instance) pointer(name string, args ...uint64) uint64 {
	return uint64(uint32(in.call(name, args...)))
}

func (in *Instance) fail(err error) { in.err = cmp.Or(in.err, err) }

// explain words a trap. PDFium aborts alike when it has no memory and when one of its checks fails.
func (in *Instance) explain(trap error) error {
	cause, _, _ := strings.Cut(trap.Error(), "\n")
	return fmt.Errorf("it is damaged, or needs more than the limit of %d MiB of memory (PDFium stopped: %s)", in.memoryLimit>>20, cause)
}

func (in *Instance) outOfMemory() {
	in.fail(fmt.Errorf("it needs more than the limit of %d MiB of memory", in.memoryLimit>>20))
}

func (in *Instance) allocate(size int) uint64 {
	at := in.pointer("calloc", uint64(size), 1)
	if at == 0 {
		in.outOfMemory()
	}
	return at
}

// memory returns a view that is valid until the next call.
func (in *Instance) memory(at uint64, size int) []byte {
	view, ok := in.module.Memory().Read(uint32(at), uint32(size))
	if !ok {
		in.fail(errors.New("PDFium gave an address outside its memory"))
	}
	return view
}

// float32s fills values from the scratch memory.
func (in *Instance) float32s(values ...*float64) {
	view := in.memory(in.scratch, 4*len(values))
	for i := range len(view) / 4 {
		*values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(view[4*i:])))
	}
}

// uint32At and float64At read the scratch memory.
func (in *Instance) uint32At(offset uint64) int {
	n, _ := in.module.Memory().ReadUint32Le(uint32(in.scratch + offset))
	return int(n)
}

func (in *Instance) float64At(offset uint64) float64 {
	x, _ := in.module.Memory().ReadFloat64Le(uint32(in.scratch + offset))
	return x
}

// abort unwinds PDFium from a callback. wazero turns the panic into the call's error.
func (in *Instance) abort(err error) {
	in.fail(err)
	panic(err)
}

func (in *Instance) yield([]uint64) {
	if in.ctx.Err() != nil {
		in.abort(context.Cause(in.ctx))
	}
}

// readBlock is FPDF_FILEACCESS's m_GetBlock, whose parameter is an index into files.
func (in *Instance) readBlock(stack []uint64) {
	file, offset, buffer := in.files[uint32(stack[0])], int64(uint32(stack[1])), in.memory(stack[2], int(uint32(stack[3])))
	n, err := file.ReadAt(buffer, offset)
	if n < len(buffer) {
		in.abort(err)
	}
	in.bytesRead += int64(n)
	stack[0] = 1
}

// writeBlock is FPDF_FILEWRITE's WriteBlock.
func (in *Instance) writeBlock(stack []uint64) {
	if _, err := in.output.Write(in.memory(stack[1], int(uint32(stack[2])))); err != nil {
		in.abort(err)
	}
	stack[0] = 1
}
