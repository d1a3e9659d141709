//go:build paddle

package conformance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
)

// paddleScript runs a script under Paddle 3, and returns what it prints.
func paddleScript(t *testing.T, input string, args ...string) string {
	require.NotEmpty(t, os.Getenv("PIR_PADDLE3"), "run this through make test-paddle")
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), os.Getenv("PIR_PADDLE3"), append([]string{"-B"}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	return string(output)
}

// TestPaddlesMissingOpsAreListed checks the file that docs/ops.md takes in.
func TestPaddlesMissingOpsAreListed(t *testing.T) {
	var names []string
	for _, schema := range core.Registry().All() {
		names = append(names, schema.Name)
	}
	listed, err := os.ReadFile("missing_ops.txt")
	require.NoError(t, err)
	require.Equal(t, paddleScript(t, strings.Join(names, "\n"), "paddle_gaps.py"), string(listed))
}

// TestPaddlesDocstringExamples takes one function in 16, or all of them if PIR_PADDLE_ALL is set.
func TestPaddlesDocstringExamples(t *testing.T) {
	dir, every := filepath.Join(t.TempDir(), "cases"), "16"
	if os.Getenv("PIR_PADDLE_ALL") != "" {
		every = "1"
	}
	t.Log(paddleScript(t, "", "paddle_docstrings.py", dir, "--every", every))
	cases, err := conformance.Find(os.DirFS(dir), ".")
	require.NoError(t, err)
	eachOf(t, cases, func(t *testing.T, c conformance.Case, model *core.Model) {
		require.NoError(t, c.Check(t.Context(), session(t, model, core.Options{})))
	})
}
