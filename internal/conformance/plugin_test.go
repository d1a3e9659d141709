//go:build !wasm

package conformance_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/plugintest"
	"github.com/pir/pir/native/plugin"
)

func TestCustomOpsAsPlugin(t *testing.T) {
	p, err := plugin.Open(t.Context(), plugintest.Build(t, "./customops/guest"), plugin.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	checkCustomCases(t, p.Defs())
	checkCustomSharding(t, p.Defs())
}
