package onnx_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/onnx"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// That ONNX Runtime gives the answers of the other cases is for internal/conformance to show.
func TestOnlyTheListedCasesAreRefused(t *testing.T) {
	const golden = "testdata/refused.txt"
	var refused strings.Builder
	total := 0
	for _, suite := range []string{"ops-pir", "ops-pir33", "ops-legacy"} {
		cases, err := conformance.Find(os.DirFS("../../internal/conformance/testdata"), suite+".zip")
		require.NoError(t, err)
		for i, c := range cases {
			if !testenv.Sampled(i) {
				continue
			}
			model, err := core.LoadFS(c.FS, c.Dir)
			require.NoError(t, err)
			if _, err := onnx.Encode(model, "model.onnx", onnx.Options{}); err != nil {
				assert.NotErrorIs(t, err, core.ErrInternal, c.Name)
				fmt.Fprintf(&refused, "%s: %s\n", c.Name, strings.TrimPrefix(err.Error(), "these ops cannot be written as ONNX: "))
			}
			total++
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(refused.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Subset(t, strings.Split(string(want), "\n"), strings.Split(refused.String(), "\n"), "run with -update if this is meant")
	if !testing.Short() {
		assert.Equal(t, string(want), refused.String(), "run with -update if this is meant")
		assert.LessOrEqual(t, strings.Count(refused.String(), "\n"), total/10)
	}
}
