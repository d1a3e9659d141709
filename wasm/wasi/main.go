// Command wasi is the WASI guest. It imports nothing but WASI, and so runs on any runtime:
//
//	pir-wasi.wasm run MODEL IN.npz OUT.npz   reads and writes in the folders that the runtime gives it
//	pir-wasi.wasm serve MEMORY_LIMIT         answers package sandbox on its standard input and output
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/npzfile"
	"github.com/pir/pir/internal/wire"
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

func run(modelPath, inputPath, outputPath string) error {
	model, err := core.Load(modelPath)
	if err != nil {
		return err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return err
	}
	inputs, err := npzfile.Read(files.OS{}, inputPath)
	if err != nil {
		return err
	}
	outputs, err := session.Run(context.Background(), inputs)
	if err != nil {
		return err
	}
	return npzfile.Write(outputPath, outputs)
}
