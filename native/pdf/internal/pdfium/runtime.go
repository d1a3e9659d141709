// Package pdfium runs PDFium, built for WebAssembly, and wraps as much of its C API as package pdf needs.
// An instance sees no files, clock or environment: only the readers that it is handed.
package pdfium

import (
	"context"
	"errors"
	"runtime"
	_ "unsafe" // for go:linkname

	_ "github.com/klippa-app/go-pdfium/webassembly" // links the module in
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/pir/pir/native/internal/meter"
	"github.com/pir/pir/native/internal/wasmhost"
)

// module is go-pdfium's build, which that project does not export. Its own API can interrupt PDFium only through wazero's
// WithCloseOnContextDone, which by its benchmarks renders four times as slowly. With the bytes we can meter the code instead.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

// yieldImport is a callback that PDFium calls only if it is installed, which it never is. So the meter can have it.
const yieldImport = "FSDK_SetTimeFunction_CB"

// Runtime holds PDFium's compiled code. It is safe for concurrent use.
type Runtime struct {
	runtime     wazero.Runtime
	compiled    wazero.CompiledModule
	cache       wazero.CompilationCache
	memoryLimit int64
}

// Compile keeps the code in cacheDir, unless that is empty. No instance gets more than memoryLimit bytes.
func Compile(ctx context.Context, cacheDir string, memoryLimit int64) (*Runtime, error) {
	metered, err := meter.InsertCalling(module, yieldImport)
	if err != nil {
		return nil, err
	}
	r := &Runtime{memoryLimit: memoryLimit}
	ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	config := wasmhost.Capped(memoryLimit).WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	r.cache, err = wasmhost.WithCache(ctx, cacheDir, metered, func(cache wazero.CompilationCache) (err error) {
		r.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithCompilationCache(cache))
		if r.compiled, err = r.runtime.CompileModule(ctx, metered); err == nil {
			err = r.provideImports(ctx)
		}
		if err != nil {
			return errors.Join(err, r.runtime.Close(ctx))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Close frees the code. No instance may run afterwards.
func (r *Runtime) Close() error {
	ctx := context.Background()
	return errors.Join(r.runtime.Close(ctx), r.cache.Close(ctx))
}

func (r *Runtime) provideImports(ctx context.Context) error {
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, r.runtime); err != nil {
		return err
	}
	callbacks := map[string]func(*Instance, []uint64){
		yieldImport:          (*Instance).yield,
		"FPDF_FILEACCESS_CB": (*Instance).readBlock,
		"FPDF_FILEWRITE_CB":  (*Instance).writeBlock,
	}
	env := r.runtime.NewHostModuleBuilder("env")
	for _, imported := range r.compiled.ImportedFunctions() {
		from, name, _ := imported.Import()
		if from != "env" {
			continue
		}
		callback := callbacks[name] // the others serve forms and progressive loading
		env.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			if callback != nil {
				callback(ctx.Value(instanceKey{}).(*Instance), stack)
			}
		}), imported.ParamTypes(), imported.ResultTypes()).Export(name)
	}
	_, err := env.Instantiate(ctx)
	return err
}
