package plugin

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTablesAreBounded(t *testing.T) {
	const header, limit = "\x00asm\x01\x00\x00\x00\x00\x02\x01x", "\x80\x80\x40"
	for tables, want := range map[string]string{
		"\x04\x04\x01\x70\x00\x05":                 "\x04\x07\x01\x70\x01\x05" + limit,
		"\x04\x05\x01\x70\x01\x05\x09":             "\x04\x05\x01\x70\x01\x05\x09",
		"\x04\x08\x01\x70\x01\x05\xff\xff\xff\x7f": "\x04\x07\x01\x70\x01\x05" + limit,
	} {
		bounded, err := boundTables([]byte(header + tables + "rest"))
		require.NoError(t, err)
		require.Equal(t, header+want+"rest", string(bounded))
	}
	_, err := boundTables([]byte(header + "\x04\x07\x01\x70\x00\xff\xff\xff\x7f"))
	require.ErrorContains(t, err, "past the limit")
	_, err = boundTables([]byte(header + "\x04\x02\x01\x70"))
	require.ErrorIs(t, err, errBadTables)
}
