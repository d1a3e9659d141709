// Guest is the cube op as a plug-in.
package main

import (
	"github.com/pir/pir/examples/customop/internal/cube"
	"github.com/pir/pir/wasm/plugin"
)

func init() { plugin.Register(cube.Ops...) }

func main() {}
