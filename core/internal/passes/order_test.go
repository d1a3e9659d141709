package passes

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOrderIsChecked(t *testing.T) {
	require.NoError(t, checkOrder(Optimize()))

	reversed := Optimize()
	slices.Reverse(reversed)
	require.ErrorContains(t, checkOrder(reversed), "expand must run before fold")
	require.ErrorContains(t, checkOrder(Required()), "fold is missing")
}
