//go:build dist

package main

import (
	"embed"
	"io/fs"
)

// make embedded writes the folder.
//
//go:embed embedded
var embeddedFolder embed.FS

func init() { embedded, _ = fs.Sub(embeddedFolder, "embedded") }
