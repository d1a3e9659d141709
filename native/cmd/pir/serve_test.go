package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServeAnswersOnLoopbackAndDownloadsNothingForOCR(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("PIR_CACHE", t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	var log bytes.Buffer
	status := make(chan int, 1)
	go func() {
		status <- execute(&console{ctx: ctx, out: out, log: &log}, []string{"serve", "--port", "0", "--det", inkDetector, "--rec", sampleModel})
		_ = out.Close()
	}()
	address, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^http://127\.0\.0\.1:\d+\n$`, address)
	image, err := os.ReadFile(sampleImage)
	require.NoError(t, err)
	for route, want := range map[string]string{"/ocr": "Hello from Paddle", "/layout-parsing": "cannot be loaded"} {
		response, err := http.Post(strings.TrimSpace(address)+route, "image/png", bytes.NewReader(image))
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Contains(t, string(body), want)
	}
	stop()
	require.Equal(t, done, <-status)
	require.Contains(t, log.String(), "PP-DocLayout-M")
}
