// Guest is the conformance cases' custom ops as a plug-in.
package main

import (
	"github.com/pir/pir/internal/conformance/customops"
	"github.com/pir/pir/wasm/plugin"
)

func init() { plugin.Register(customops.All()...) }

func main() {}
