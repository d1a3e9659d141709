//go:build dist

package main

import (
	"embed"
	"io/fs"
)

// make dist puts the folder here.
//
//go:embed playground
var distributedPage embed.FS

func init() { embeddedPage, _ = fs.Sub(distributedPage, "playground") }
