//go:build vulkan

package conformance_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
)

func TestVulkanCasesWithAPluginBetweenTheParts(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("testdata"), "custom.zip")
	require.NoError(t, err)
	c := cases[slices.IndexFunc(cases, func(c conformance.Case) bool { return c.Dir == "pir_net" })]
	model, err := core.LoadFS(c.FS, c.Dir, pluginDefs(t)...)
	require.NoError(t, err)
	s := session(t, model, core.Options{Device: validatedGPU(t)})
	require.NoError(t, c.Check(t.Context(), s))

	timings, err := s.Profile(t.Context(), inputsOf(t, c))
	require.NoError(t, err)
	var onGPU []bool
	for _, timing := range timings {
		onGPU = append(onGPU, timing.Device != "")
	}
	require.GreaterOrEqual(t, len(slices.Compact(onGPU)), 3, "the run goes back and forth: %v", timings)
}
