package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryKindOfTestRunsAndAFailureIsNotLost(t *testing.T) {
	var output strings.Builder
	err := test(&output, []string{"./testdata/failing", "./testdata/passing", "./testdata/passing/internal/inner"}, []string{"-v"})
	require.Error(t, err)
	for _, want := range []string{
		"--- FAIL: Example", "own main false", "--- PASS: TestFolder", "--- PASS: FuzzSeed/seed#0", "inside 1 false",
	} {
		require.Contains(t, output.String(), want)
	}
	require.Equal(t, 2, strings.Count(output.String(), "ok  \t"), output.String())
}
