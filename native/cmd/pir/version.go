package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by make dist. Other builds go by the module's version, which names the commit.
var release string

// version describes the build, as in "pir v1.0.0 (go1.26.8, linux/amd64, tags dist)".
func version() string {
	module, tags := "", ""
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Version
		for _, setting := range build.Settings {
			if setting.Key == "-tags" {
				tags = ", tags " + setting.Value
			}
		}
	}
	return fmt.Sprintf("pir %s (%s, %s/%s%s)", cmp.Or(release, module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH, tags)
}
