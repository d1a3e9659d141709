package main

import (
	"context"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnOutputFileKeepsTheResultsBeforeAnInterrupt(t *testing.T) {
	path := filepath.Join(folderOf(t, map[string]string{"out": "old"}), "out")
	c := &console{ctx: t.Context(), out: io.Discard, log: io.Discard}
	require.Equal(t, context.Canceled, c.withOutput(path, func(*console) error { return context.Canceled }))
	require.Equal(t, "old", contentsOf(t, path))

	require.Equal(t, context.Canceled, c.withOutput(path, func(c *console) error {
		list := c.jsonList()
		list.add("<a>")
		list.add(2)
		require.NoError(t, list.close())
		return context.Canceled
	}))
	require.Equal(t, "[\"<a>\",2]\n", contentsOf(t, path))
}
