// Command wasi is the WASI guest. It imports nothing but WASI, and so runs on any runtime:
//
//	pir-wasi.wasm run MODEL IN.npz OUT.npz   reads and writes in the folders that the runtime gives it
//	pir-wasi.wasm serve MEMORY_LIMIT         answers package sandbox on its standard input and output
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/atomicfile"
	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/wasm/internal/service"
)

func main() {
	var err error
	switch args := os.Args; {
	case len(args) == 5 && args[1] == "run":
		err = run(args[2], args[3], args[4])
	case len(args) == 3 && args[1] == "serve":
		err = serve(args[2])
	default:
		fmt.Fprintf(os.Stderr, "pir %s for WASI. Usage: run MODEL IN.npz OUT.npz\n", wire.Version)
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pir:", err)
		os.Exit(1)
	}
}

func serve(memoryLimit string) error {
	limit, err := strconv.ParseInt(memoryLimit, 10, 64)
	if err != nil {
		return err
	}
	// Collect early enough to leave room for the program's own data, and for holes in the heap.
	debug.SetMemoryLimit(limit / 4 * 3)
	s := service.New()
	for {
		var request wire.Request
		if err := wire.Read(os.Stdin, &request, limit); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := wire.Write(os.Stdout, s.Answer(&request)); err != nil {
			return err
		}
	}
}

func run(modelPath, inputPath, outputPath string) error {
	model, err := core.Load(modelPath)
	if err != nil {
		return err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return err
	}
	data, err := os.ReadFile(inputPath)
	if err != nil {
		return err
	}
	inputs, err := tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("%s: %w", inputPath, err)
	}
	outputs, err := session.Run(context.Background(), inputs)
	if err != nil {
		return err
	}
	keys := make([]string, len(outputs))
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return atomicfile.Write(atomicfile.File{Path: outputPath, Write: func(w io.Writer) error { return tensor.WriteNPZ(w, keys, outputs) }})
}
