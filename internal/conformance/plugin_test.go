//go:build !wasm

package conformance_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/testenv"
	"github.com/pir/pir/native/plugin"
)

func pluginDefs(t *testing.T) []op.Def {
	p, err := plugin.Open(t.Context(), testenv.BuildPlugin(t, "./customops/guest"), plugin.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p.Defs()
}

func TestCustomOpsAsPlugin(t *testing.T) {
	defs := pluginDefs(t)
	checkCustomCases(t, defs)
	checkCustomSharding(t, defs)
}
