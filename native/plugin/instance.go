package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/pir/pir/internal/pluginabi"
	"github.com/pir/pir/native/internal/wasmhost"
)

// What a plug-in exports.
const (
	memoryExport  = "memory"
	versionExport = "pir_abi_version"
	reserveExport = "pir_reserve"
	callExport    = "pir_call"
)

// maxLog is how much of a call's standard error is kept, to explain a failure.
const maxLog = 256

// checkExports checks what every version of the ABI has. The rest waits until the version is known.
func checkExports(compiled wazero.CompiledModule) error {
	if compiled.ExportedMemories()[memoryExport] == nil {
		return fmt.Errorf("it does not export %s", memoryExport)
	}
	return checkFunction(compiled, versionExport, "() i32")
}

func checkFunction(compiled wazero.CompiledModule, name, want string) error {
	f := compiled.ExportedFunctions()[name]
	if f == nil {
		return fmt.Errorf("it does not export %s", name)
	}
	if got := fmt.Sprintf("(%s) %s", typeNames(f.ParamTypes()), typeNames(f.ResultTypes())); got != want {
		return fmt.Errorf("it exports %s%s, want %s%s", name, got, name, want)
	}
	return nil
}

func typeNames(types []api.ValueType) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = api.ValueTypeName(t)
	}
	return strings.Join(names, ", ")
}

// instance is one copy of a plug-in's state. The zero value starts at its first call.
type instance struct {
	module         api.Module
	reserve, serve api.Function
	address, room  uint32 // of the place for requests
	log            []byte
	releaseMemory  func()
}

func (in *instance) start(ctx context.Context, p *Plugin) error {
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize").WithStderr(in)
	ctx, in.releaseMemory = wasmhost.WithMappedMemory(ctx)
	module, err := p.runtime.InstantiateModule(ctx, p.compiled, config)
	if err != nil {
		return err
	}
	in.module = module
	version, err := module.ExportedFunction(versionExport).Call(ctx)
	if err != nil {
		return err
	}
	if got := api.DecodeU32(version[0]); got != pluginabi.Version {
		return fmt.Errorf("it has ABI version %d, want %d", got, pluginabi.Version)
	}
	in.reserve, in.serve = module.ExportedFunction(reserveExport), module.ExportedFunction(callExport)
	if err := checkFunction(p.compiled, reserveExport, "(i32) i32"); err != nil {
		return err
	}
	return checkFunction(p.compiled, callExport, "(i32) i64")
}

func (in *instance) call(ctx context.Context, p *Plugin, request []byte) ([]byte, error) {
	if in.log = in.log[:0]; in.module == nil {
		if err := in.start(ctx, p); err != nil {
			return nil, err
		}
	}
	if size := uint32(len(request)); size > in.room {
		address, err := in.reserve.Call(ctx, uint64(size))
		if err != nil {
			return nil, err
		}
		in.address, in.room = api.DecodeU32(address[0]), size
	}
	if !in.module.Memory().Write(in.address, request) {
		return nil, errors.New(reserveExport + " gives a place outside its memory")
	}
	span, err := in.serve.Call(ctx, uint64(len(request)))
	if err != nil {
		return nil, err
	}
	reply, inside := in.module.Memory().Read(uint32(span[0]>>32), uint32(span[0]))
	if !inside {
		return nil, errors.New(callExport + " gives a place outside its memory")
	}
	return bytes.Clone(reply), nil
}

func (in *instance) close() {
	if in.module != nil {
		_ = in.module.Close(context.Background()) // it has no files whose closing could fail
	}
	in.releaseMemory()
}

// Write takes the instance's standard error.
func (in *instance) Write(text []byte) (int, error) {
	in.log = append(in.log, text[:min(len(text), maxLog-len(in.log))]...)
	return len(text), nil
}

// explain shortens a failure to one line, with the first that the plug-in wrote: its runtime says there that memory ran out.
func (in *instance) explain(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if said, _, _ := strings.Cut(string(in.log), "\n"); said != "" {
		cause += fmt.Sprintf(", after writing %q", said)
	}
	return errors.New("the plug-in failed: " + cause)
}
