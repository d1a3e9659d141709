// Package plugin makes a Go program a plug-in of custom ops. The program calls [Register] in an init function,
// has an empty main, and is built with:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o ops.wasm
//
// It also compiles for any other platform, so that the ops can be tested there.
package plugin

import (
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/internal/pluginabi"
)

var guest pluginabi.Guest

// Register adds ops to the plug-in. The host checks them when it opens the plug-in.
func Register(ops ...custom.Op) { guest.Ops = append(guest.Ops, ops...) }
