package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing/fstest"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/native/plugin"
)

const program = `
%x = "data"() {name: "x", shape: [3], dtype: float32}
%y = "custom_op.cube"(%x)
"fetch"(%y) {name: "y", col: 0}`

// A model whose custom op comes from a plug-in.
func Example() {
	ctx := context.Background()
	ops, err := plugin.Open(ctx, build("../../examples/customop/guest"), plugin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = ops.Close() }()
	model, err := core.LoadFS(fstest.MapFS{"cube.pir": {Data: []byte(program)}}, "cube.pir", ops.Defs()...)
	if err != nil {
		log.Fatal(err)
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, 2, 3)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[float32](outputs[0]))
	// Output: [1 8 27]
}

// build compiles a plug-in from its source. Most programs read a .wasm file that was built so.
func build(source string) []byte {
	dir, err := os.MkdirTemp("", "plugin")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "ops.wasm")
	command := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-o", path, source)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	module, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return module
}
