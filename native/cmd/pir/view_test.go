package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestViewServesOnLoopbackUntilInterrupted(t *testing.T) {
	page := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(page, "index.html"), []byte("the page"), 0o666))
	t.Setenv("PIR_PLAYGROUND", page)

	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- execute(&console{ctx: ctx, out: out, log: io.Discard}, []string{"view", "--no-browser", sampleModel})
		_ = out.Close()
	}()
	url, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^http://127\.0\.0\.1:\d+/#model\n$`, url)

	reply, err := http.Get(strings.TrimSpace(url))
	require.NoError(t, err)
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, "the page", string(body))

	interrupt()
	require.Equal(t, done, <-status)
}

func TestViewSaysHowToGetThePage(t *testing.T) {
	for _, folder := range []string{"", t.TempDir()} {
		t.Setenv("PIR_PLAYGROUND", folder)
		status, _, log := invoke(t, "view", "--no-browser")
		require.Equal(t, failed, status)
		require.Contains(t, log, `"make playground-page"`)
		require.Equal(t, 1, strings.Count(log, "\n"))
	}
}
