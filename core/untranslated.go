package core

import (
	"io/fs"
	"strings"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/files"
)

// Untranslated reads a legacy model as [LoadFS] does, but keeps each op as it was saved, under the name legacy.TYPE.
// Only its structure is translated: variables become values, and sub-blocks regions. It is to be read, not run.
func Untranslated(fsys fs.FS, path string) (*ir.Program, error) {
	var defs []op.Def
	for _, schema := range Registry().All() {
		if def := schema.Def; !strings.HasPrefix(schema.Name, "legacy.") {
			def.Extension = nil // which holds the legacy forms
			defs = append(defs, def)
		}
	}
	registry, err := op.NewRegistry(defs...)
	if err != nil {
		return nil, err
	}
	if fsys, path, err = files.EnterTar(fsys, path); err != nil {
		return nil, err
	}
	loaded, err := format.Load(fsys, path, registry)
	if err != nil {
		return nil, err
	}
	return loaded.Program, nil
}
