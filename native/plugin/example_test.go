package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/plugin"
)

// A model whose custom ops come from a plug-in. examples/customop builds one.
func Example() {
	module, err := os.ReadFile("ops.wasm")
	if err != nil {
		log.Fatal(err)
	}
	ops, err := plugin.Open(context.Background(), module, plugin.Options{Timeout: time.Second})
	if err != nil {
		log.Fatal(err)
	}
	model, err := core.Load("model.json", ops.Defs()...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ops that cannot run:", model.Unsupported())
}
