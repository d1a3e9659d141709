package main

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
)

// registration returns a file that enters the tests, fuzzers and examples of some files with package bundle.
func registration(dir string, names []string) (string, error) {
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			return "", err
		}
		files = append(files, file)
	}
	var entries strings.Builder
	for _, file := range files {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil {
				entries.WriteString(entry(f.Name.Name))
			}
		}
	}
	for _, e := range doc.Examples(files...) {
		if e.Output != "" || e.EmptyOutput {
			fmt.Fprintf(&entries, exampleEntry, "Example"+e.Name, e.Output, e.Unordered)
		}
	}
	return fmt.Sprintf(registrationFile, files[0].Name, bundlePath, dir, &entries), nil
}

func entry(function string) string {
	switch {
	case function == "TestMain":
		return "package_.Main = TestMain\n"
	case strings.HasPrefix(function, "Test"):
		return fmt.Sprintf(testEntry, function)
	case strings.HasPrefix(function, "Fuzz"):
		return fmt.Sprintf(fuzzEntry, function)
	default:
		return ""
	}
}

// The odd names keep clear of the package's own.
const (
	registrationFile = `package %s
import (testing_ "testing"; bundle_ %q)
var _ testing_.TB
var package_ = bundle_.Begin(%q)
func init() {
bundle_.End()
%s}
`
	testEntry    = "package_.Tests = append(package_.Tests, testing_.InternalTest{Name: %q, F: %[1]s})\n"
	fuzzEntry    = "package_.Fuzzers = append(package_.Fuzzers, testing_.InternalFuzzTarget{Name: %q, Fn: %[1]s})\n"
	exampleEntry = "package_.Examples = append(package_.Examples, testing_.InternalExample{Name: %q, F: %[1]s, Output: %q, Unordered: %t})\n"
)
