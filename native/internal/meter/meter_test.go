package meter

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"pgregory.net/rapid"

	"github.com/pir/pir/internal/testenv"
	"github.com/pir/pir/native/internal/wasmfile"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

const pageBytes = 64 << 10

// moduleOf returns a module that exports, as f, a function of three numbers.
func moduleOf(body code, pages int) []byte {
	name := func(text string) []byte { return wasmfile.AppendSized(nil, []byte(text)) }
	return wasmfile.Join([]wasmfile.Section{
		{ID: wasmfile.TypeSection, Content: []byte{2, functionType, 0, 1, i32, functionType, 3, i32, i32, i32, 0}},
		{ID: wasmfile.ImportSection, Content: slices.Concat([]byte{1}, name(wasi_snapshot_preview1.ModuleName), name("sched_yield"), []byte{0, 0})},
		{ID: wasmfile.FunctionSection, Content: []byte{1, 1}},
		{ID: wasmfile.MemorySection, Content: wasmfile.AppendNumber([]byte{1, 0}, pages)},
		{ID: wasmfile.GlobalSection, Content: []byte{0}},
		{ID: wasmfile.ExportSection, Content: slices.Concat([]byte{1}, name("f"), []byte{0, 1})},
		{ID: wasmfile.CodeSection, Content: append([]byte{1}, function(body)...)},
	}...)
}

type instance struct {
	api.Module
	yields int
}

func start(t *testing.T, body code, pages int) *instance {
	metered, err := Insert(moduleOf(body, pages))
	require.NoError(t, err)
	runtime, i := wazero.NewRuntime(t.Context()), &instance{}
	t.Cleanup(func() { require.NoError(t, runtime.Close(t.Context())) })
	wasi_snapshot_preview1.MustInstantiate(t.Context(), runtime)
	i.Module, err = runtime.InstantiateWithConfig(t.Context(), metered, wazero.NewModuleConfig().WithOsyield(func() { i.yields++ }))
	require.NoError(t, err)
	return i
}

func (i *instance) call(t *testing.T, to, source, size int) error {
	_, err := i.ExportedFunction("f").Call(t.Context(), uint64(to), uint64(source), uint64(size))
	return err
}

var (
	copying = code{}.get(to, source, size).op(memoryCopy, 0, 0)
	filling = code{}.get(to, source, size).op(memoryFill, 0)
)

func TestALoopYields(t *testing.T) {
	// Operands that look like a loop's opcode must be passed over.
	decoy := append(code{}.op(vectorPrefix, 12), bytes.Repeat([]byte{byte(loop)}, 16)...).op(drop).constant(int(loop)).op(drop)
	countDown := code{}.get(size).constant(1).op(i32Sub).op(localSet, size).get(size).op(brIf, 0)
	i := start(t, slices.Concat(code{}.op(loop, noResult), decoy, countDown).op(end), 1)
	require.NoError(t, i.call(t, 0, 0, 10*turns))
	require.Equal(t, 10, i.yields)
}

func TestALongMoveYields(t *testing.T) {
	const stretch = turns * pieceBytes
	for _, body := range []code{copying, filling, code{}.get(to, source).constant(2*stretch).op(memoryFill, 0)} {
		i := start(t, body, 2*stretch/pageBytes+1)
		require.NoError(t, i.call(t, 1, 0, 2*stretch))
		require.Equal(t, 2, i.yields)
		require.ErrorContains(t, i.call(t, 1<<20, 0, 2*stretch), "out of bounds")
	}
}

func TestMovesKeepTheirMeaning(t *testing.T) {
	copier, filler := start(t, copying, 1), start(t, filling, 1)
	rapid.Check(t, func(r *rapid.T) {
		number := rapid.IntRange(0, pageBytes/2)
		to, source, size := number.Draw(r, "to"), number.Draw(r, "source"), number.Draw(r, "size")
		check := func(i *instance, move func(memory []byte)) {
			memory, _ := i.Memory().Read(0, pageBytes)
			for at := range memory {
				memory[at] = byte(at % 251)
			}
			want := slices.Clone(memory)
			move(want)
			require.NoError(r, i.call(t, to, source, size))
			require.True(r, bytes.Equal(want, memory))
		}
		check(copier, func(memory []byte) { copy(memory[to:], memory[source:][:size]) })
		check(filler, func(memory []byte) { copy(memory[to:], bytes.Repeat([]byte{byte(source)}, size)) })
	})
}

func TestOtherModulesAreRefused(t *testing.T) {
	module := moduleOf(copying, 1)
	for size := range len(module) {
		_, err := Insert(module[:size])
		require.Error(t, err, "%d bytes", size)
	}
	_, err := Insert(bytes.Replace(module, []byte("sched_yield"), []byte("other_thing"), 1))
	require.ErrorContains(t, err, "sched_yield")
	const tailCall = 0x12 // which could repeat without a loop
	_, err = Insert(moduleOf(code{}.get(to, source, size).op(tailCall, 1), 1))
	require.ErrorContains(t, err, "instruction 0x12")
}
