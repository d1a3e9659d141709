//go:build wasip1

package plugin_test

import (
	"github.com/pir/pir/examples/customop/cube"
	"github.com/pir/pir/wasm/plugin"
)

// A plug-in calls Register in an init function of its package main, whose function main is never run.
func ExampleRegister() {
	plugin.Register(cube.Ops...)
}
