//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/files"
)

var endingSignals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}

// The test binary stands in for the command, and for one that is stuck in the middle of a write.
func init() {
	switch os.Getenv("PIR_TEST_AS") {
	case "command":
		main()
	case "writer":
		c := &console{ctx: interruptContext()}
		_ = c.untilInterrupted(func() error {
			return files.WriteAtomic(files.Output{Path: os.Args[1], Write: func(io.Writer) error {
				_, _ = os.Stdout.WriteString("writing")
				select {}
			}})
		})
		os.Stderr.WriteString(interrupted) //nolint:errcheck // the test would miss it
		exit(failed)
	}
}

// interrupt starts a process, sends it a signal once it has printed something, and returns all that it printed.
func interrupt(t *testing.T, signal syscall.Signal, role string, args ...string) []byte {
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), self, args...)
	var log strings.Builder
	command.Env, command.Stderr = append(os.Environ(), "PIR_TEST_AS="+role), &log
	pipe, err := command.StdoutPipe()
	require.NoError(t, err)
	// A signal that is ignored here, as under nohup, would be ignored there too unless it has a handler.
	ossignal.Notify(make(chan os.Signal, 1), signal)
	require.NoError(t, command.Start())
	ossignal.Reset(signal)
	out := bufio.NewReader(pipe)
	_, err = out.Peek(1)
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(signal))
	printed, err := io.ReadAll(out)
	require.NoError(t, err)
	require.EqualError(t, command.Wait(), "exit status 1", signal)
	require.Equal(t, interrupted, log.String())
	return printed
}

func TestASignalKeepsTheResultsSoFar(t *testing.T) {
	const many = 2000 // whose results do not fit in a pipe
	images := slices.Repeat([]string{sampleImage}, many)
	for i, args := range [][]string{
		append([]string{"run", sampleModel}, images...),
		append([]string{"ocr", "--det", inkDetector, "--rec", sampleModel}, images...),
		append([]string{"check"}, slices.Repeat([]string{sampleModel}, many)...),
	} {
		var results []map[string]any
		require.NoError(t, json.Unmarshal(interrupt(t, endingSignals[i], "command", append(args, "--json")...), &results))
		require.NotEmpty(t, results)
		require.Less(t, len(results), many)
	}
}

func TestASignalLeavesNoHalfWrittenFile(t *testing.T) {
	for _, signal := range endingSignals {
		dir := t.TempDir()
		interrupt(t, signal, "writer", filepath.Join(dir, "out"))
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestConvertStopsAtTheFirstSignal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := filepath.Join(t.TempDir(), "a.json")
	args := []string{"convert", sampleModel, out, "--passes=simplify", "--trace"}
	stuck := writerFunc(func(p []byte) (int, error) {
		if string(p) != interrupted {
			cancel()
			<-t.Context().Done()
		}
		return len(p), nil
	})
	require.Equal(t, failed, execute(&console{ctx: ctx, out: io.Discard, log: stuck}, args))
	require.NoFileExists(t, out)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
