package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/native/plugin"
)

// pluginFlag belongs to the commands that load a model.
type pluginFlag struct {
	Plugin []string `placeholder:"FILE.wasm" sep:"none" reads:"file" help:"Load custom ops from this plug-in. Repeatable."`

	customOps []op.Def
}

// openPlugins sets customOps. The plug-ins last as long as the context.
func (f *pluginFlag) openPlugins(ctx context.Context) error {
	for _, path := range f.Plugin {
		module, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("--plugin: %w", err)
		}
		opened, err := plugin.Open(ctx, module, plugin.Options{})
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		// A call that infers types has no context of its own, and only this can interrupt it.
		context.AfterFunc(ctx, func() { _ = opened.Close() })
		f.customOps = append(f.customOps, opened.Defs()...)
	}
	return nil
}
