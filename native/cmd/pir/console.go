package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// console is what a command runs in. Results go to out; progress and notes to log.
type console struct {
	ctx      context.Context
	out, log io.Writer
	// outIsTerminal says that a person reads out.
	outIsTerminal bool
}

// printf leaves a failure to [strictWriter].
func (c *console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func (c *console) logf(format string, args ...any) { _, _ = fmt.Fprintf(c.log, format, args...) }

func (c *console) printJSON(report any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressBar returns a bar that shows only on a terminal, and only if there is more than one thing to count.
func (c *console) progressBar(total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	if !isTerminal(c.log) || total < 2 {
		return progressbar.DefaultSilent(total)
	}
	return progressbar.NewOptions64(total, append(options, progressbar.OptionSetWriter(c.log), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(20*time.Millisecond), progressbar.OptionSetRenderBlankState(true))...)
}

// strictWriter keeps its first failure, so that results lost to a full disk fail the command.
type strictWriter struct {
	w   io.Writer
	err atomic.Pointer[error] // an interrupted command may still be writing
}

func (s *strictWriter) Write(p []byte) (int, error) {
	if err := s.failure(); err != nil {
		return 0, err
	}
	n, err := s.w.Write(p)
	if err != nil {
		s.err.Store(&err)
	}
	return n, err
}

func (s *strictWriter) failure() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}
