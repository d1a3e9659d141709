//go:build js

package main

import (
	"context"
	"strings"
	"syscall/js"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

type session struct {
	resident
	*core.Session
	// opAt holds the ID of the op at each line of the model that was compiled.
	opAt map[int]int
}

type sessionOptions struct {
	Fetch                      []string
	Unoptimized, CheckNumerics bool
	MemoryBudget               int64
	Precision                  core.Precision
}

func (o sessionOptions) core() core.Options {
	return core.Options{
		Fetch: o.Fetch, Unoptimized: o.Unoptimized, CheckNumerics: o.CheckNumerics, MemoryBudget: o.MemoryBudget, Warn: warn,
		Precision: o.Precision,
	}
}

var warned = map[string]bool{}

// warn writes each message to the console once.
func warn(message string) {
	if !warned[message] {
		warned[message] = true
		js.Global().Get("console").Call("warn", "pir: "+message)
	}
}

type runOptions struct{ TimeoutMs float64 }

func (o runOptions) context() (context.Context, context.CancelFunc) {
	if o.TimeoutMs > 0 {
		const longest = 1 << 62 // Infinity is no Duration
		return context.WithTimeout(context.Background(), time.Duration(min(o.TimeoutMs*float64(time.Millisecond), longest)))
	}
	return context.WithCancel(context.Background())
}

type feeds = map[string]*tensor.Tensor

func (m *model) compile(options sessionOptions) (*session, error) {
	compiled, err := core.NewSession(m.Model, options.core())
	s := &session{Session: compiled, opAt: map[int]int{}}
	id := 0
	for o := range m.Body.Walk() {
		s.opAt[o.Line] = id
		id++
	}
	return s, err
}

func (s *session) run(inputs feeds, options runOptions) ([]*tensor.Tensor, error) {
	ctx, cancel := options.context()
	defer cancel()
	return s.Run(ctx, inputs)
}

type timing struct {
	Op    int
	Work  string
	Ms    float64
	FLOPs int64
}

func (s *session) profile(inputs feeds, options runOptions) ([]timing, error) {
	ctx, cancel := options.context()
	defer cancel()
	pieces, err := s.Profile(ctx, inputs)
	timings := make([]timing, len(pieces))
	id := 0
	for i, piece := range pieces {
		if at, known := s.opAt[piece.Line]; known { // the others, which passes added at the end of a block, go with the last
			id = at
		}
		work := strings.TrimSuffix(piece.Op+": "+piece.Step, ": ")
		timings[i] = timing{id, work, float64(piece.Time) / float64(time.Millisecond), piece.FLOPs}
	}
	return timings, err
}
