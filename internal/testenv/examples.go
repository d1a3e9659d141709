package testenv

import (
	"flag"
	"fmt"
	"testing"
)

// RunExamples runs a package's tests, and its examples unless something is missing.
func RunExamples(m *testing.M, missing error) {
	if flag.Parse(); missing != nil {
		fmt.Println("--- SKIP: the examples:", missing)
		skip := flag.Lookup("test.skip").Value
		pattern := "^Example"
		if skip.String() != "" {
			pattern += "|" + skip.String()
		}
		_ = skip.Set(pattern) // it takes any string
	}
	m.Run()
}
