// Package bundle runs the tests of many packages from one binary, which the command in its folder link builds.
//
// A test binary holds most of core. Linking it, and then compiling it in a WebAssembly engine, takes far longer
// than a package's tests do, so the suite pays for that once and not for each package.
package bundle

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"
)

// Package is what go test would find in one folder.
type Package struct {
	Tests    []testing.InternalTest
	Fuzzers  []testing.InternalFuzzTarget
	Examples []testing.InternalExample
	// Main is its TestMain, if it has one. That must return, and not call os.Exit.
	Main func(*testing.M)
}

var (
	packages    = map[string]*Package{}
	commandLine = flag.CommandLine
)

// Begin must come before a package's test files are initialised, and [End] after. It returns the folder's entry
// to fill. The flags that those files declare keep their defaults, since many packages declare the same.
func Begin(dir string) *Package {
	flag.CommandLine = new(flag.FlagSet)
	if packages[dir] == nil {
		packages[dir] = &Package{Main: func(m *testing.M) { m.Run() }}
	}
	return packages[dir]
}

// End follows [Begin].
func End() { flag.CommandLine = commandLine }

// Main runs each package's tests in its folder, reports as go test does, and exits.
func Main(m *testing.M) {
	status := 0
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		verdict, started := "ok  ", time.Now()
		if !packages[dir].passes(m, dir) {
			verdict, status = "FAIL", 1
		}
		fmt.Printf("%s\t%s\t%.3fs\n", verdict, dir, time.Since(started).Seconds())
	}
	os.Exit(status)
}

// passes reaches into m, since only the code that go test writes can make a testing.M that runs fuzzers' seeds.
func (p *Package) passes(m *testing.M, dir string) bool {
	if err := os.Chdir(dir); err != nil {
		fmt.Println(err)
		return false
	}
	fields := reflect.ValueOf(m).Elem()
	for name, value := range map[string]any{"tests": p.Tests, "fuzzTargets": p.Fuzzers, "examples": p.Examples} {
		field := fields.FieldByName(name)
		reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(value))
	}
	p.Main(m)
	return fields.FieldByName("exitCode").Int() == 0
}
