package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/native/sandbox"
)

// The guest is the file that make wasi-guest builds.
func Example() {
	ctx := context.Background()
	guest, err := os.ReadFile("../../build/pir-wasi.wasm")
	if err != nil {
		log.Fatal(err)
	}
	box, err := sandbox.New(ctx, guest, sandbox.Config{MemoryLimit: 1 << 30, Timeout: 10 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	session, err := box.Load(ctx, "../../examples/sample/reader", sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	image := tensor.Must(tensor.Zeros(tensor.Float32, 1, 3, 32, 128))
	fmt.Println(session.Run(ctx, map[string]*tensor.Tensor{"x": image}))
}
