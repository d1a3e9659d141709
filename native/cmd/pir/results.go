package main

import (
	"bytes"
	"cmp"
	"io"

	"github.com/pir/pir/internal/files"
)

// jsonList prints a JSON array on one line, each element as soon as it is known.
// It must be closed after a failure or an interrupt too, so that the results so far can be parsed.
type jsonList struct {
	c     *console
	begun bool
	err   error
}

func (c *console) jsonList() *jsonList { return &jsonList{c: c} }

func (l *jsonList) add(element any) {
	var text bytes.Buffer
	if err := (&console{out: &text}).printJSON(element); err != nil {
		l.err = cmp.Or(l.err, err)
		return
	}
	separator := "["
	if l.begun {
		separator = ","
	}
	l.begun = true
	l.c.printf("%s%s", separator, bytes.TrimSpace(text.Bytes()))
}

func (l *jsonList) close() error {
	if !l.begun {
		l.c.printf("[")
	}
	l.c.printf("]\n")
	return l.err
}

// withOutput sends what run prints to a file, or for an empty path to stdout. The file takes its name when run returns.
// The results before a failure or an interrupt are kept, but a run that fails with nothing printed changes no file.
func (c *console) withOutput(path string, run func(*console) error) error {
	if path == "" {
		return run(c)
	}
	var failure error
	var out watchedWriter
	err := files.WriteAtomic(files.Output{Path: path, Write: func(w io.Writer) error {
		out.Writer = w
		if failure = run(&console{ctx: c.ctx, out: &out, log: c.log}); out.used {
			return nil
		}
		return failure
	}})
	if !out.used {
		return cmp.Or(failure, err)
	}
	return cmp.Or(err, failure)
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.used = w.used || len(p) > 0
	return w.Writer.Write(p)
}
