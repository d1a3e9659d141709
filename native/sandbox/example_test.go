package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/native/sandbox"
)

// A model that would never stop costs one run, and the session goes on working.
func Example() {
	ctx := context.Background()
	guest, err := os.ReadFile("../../build/pir-wasi.wasm") // from make wasi-guest
	if err != nil {
		log.Fatal(err)
	}
	box, err := sandbox.New(ctx, guest, sandbox.Config{MemoryLimit: 256 << 20, CacheDir: "../../build/wazero"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = box.Close() }()
	session, err := box.Load(ctx, "testdata/endless.pir", sandbox.Options{}) // which loops for as long as its feed is true
	if err != nil {
		log.Fatal(err)
	}

	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	_, err = session.Run(brief, map[string]*tensor.Tensor{"go": tensor.Scalar(true)})
	fmt.Println("stopped:", errors.Is(err, context.DeadlineExceeded))

	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"go": tensor.Scalar(false)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Values[bool](outputs[0]))
	// Output:
	// stopped: true
	// [false]
}
