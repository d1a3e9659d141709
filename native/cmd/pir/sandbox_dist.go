//go:build dist

package main

import _ "embed"

// make dist puts the file here.
//
//go:embed pir-wasi.wasm
var distributedGuest []byte

func init() { embeddedGuest = distributedGuest }
