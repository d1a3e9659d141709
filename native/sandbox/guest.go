package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/native/internal/wasmhost"
)

// guest is one instance, which runs on a goroutine of its own and takes one call at a time.
type guest struct {
	requests    *io.PipeWriter
	replies     *io.PipeReader
	memoryLimit int64
	// alive ends with the reason why the guest did.
	alive context.Context
	end   context.CancelCauseFunc
}

// start returns a new guest, which ends when its owner does: the sandbox, or one of its sessions.
func (s *Sandbox) start(owner context.Context) *guest {
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	g := &guest{requests: requests, replies: replies, memoryLimit: s.config.MemoryLimit}
	g.alive, g.end = context.WithCancelCause(context.Background())
	forget := context.AfterFunc(owner, g.stop)
	context.AfterFunc(g.alive, func() {
		forget()
		_, _ = requests.Close(), replies.Close() // closing a pipe cannot fail
	})
	go func() {
		s.running.RLock()
		defer s.running.RUnlock()
		if s.open.Err() == nil {
			g.end(g.serve(s, stdin, stdout))
		}
	}()
	return g
}

// serve returns why the guest has ended.
func (g *guest) serve(s *Sandbox, stdin io.Reader, stdout io.Writer) error {
	stderr := &lastWords{}
	// The metered guest yields every few microseconds. That lets the host's scheduler and collector in,
	// and is where a guest is ended: WithCloseOnContextDone would call the host in each turn of each loop.
	checkpoint := func() {
		if err := g.alive.Err(); err != nil {
			panic(err)
		}
	}
	config := wazero.NewModuleConfig().WithName("").WithArgs("pir", "serve", strconv.FormatInt(g.memoryLimit, 10)).
		WithStdin(inPieces{stdin}).WithStdout(stdout).WithStderr(stderr).
		WithOsyield(checkpoint).WithSysNanotime().WithSysNanosleep().WithRandSource(rand.Reader)
	ctx, release := wasmhost.WithMappedMemory(context.Background())
	defer release()
	module, err := s.runtime.InstantiateModule(ctx, s.compiled, config)
	if err == nil {
		err = cmp.Or(module.Close(ctx), io.ErrUnexpectedEOF)
	}
	if strings.Contains(string(*stderr), "out of memory") {
		return g.overLimit()
	}
	reason, _, _ := strings.Cut(cmp.Or(string(*stderr), err.Error()), "\n")
	return fmt.Errorf("%w: %s", ErrTrap, reason)
}

func (g *guest) overLimit() error {
	return fmt.Errorf("%w: the model needs more than %d MB", ErrMemoryLimit, g.memoryLimit/1e6)
}

func (g *guest) stop() { g.end(core.ErrClosed) }

// callWithin is call with a time limit. With 0 that is the context's deadline, or else the default.
func (g *guest) callWithin(ctx context.Context, limit time.Duration, request *wire.Request) (*wire.Reply, error) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline && limit == 0 {
		return g.call(ctx, request)
	}
	limit = cmp.Or(limit, defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := g.call(limited, request)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("the sandbox's time limit of %v is reached: %w", limit, err)
	}
	return reply, err
}

// call returns as soon as the context ends. The guest then ends too, at its next checkpoint.
func (g *guest) call(ctx context.Context, request *wire.Request) (*wire.Reply, error) {
	size := int64(0)
	for _, a := range request.Arrays {
		size += int64(len(a.Data))
	}
	if size >= g.memoryLimit {
		return nil, g.overLimit()
	}
	defer context.AfterFunc(ctx, func() { g.end(ctx.Err()) })()
	reply := &wire.Reply{}
	err := wire.Write(g.requests, request)
	if err == nil {
		err = wire.Read(inPieces{g.replies}, reply, g.memoryLimit)
	}
	switch {
	case err != nil:
		g.end(fmt.Errorf("%w: %w", ErrTrap, err)) // unless it has ended for a reason of its own
		return nil, context.Cause(g.alive)
	case reply.Error == nil:
		return reply, nil
	case errors.Is(reply.Error, core.ErrOutOfMemory): // more than any guest could have
		return nil, fmt.Errorf("%w: %w", ErrMemoryLimit, reply.Error)
	default:
		return nil, reply.Error
	}
}

// inPieces keeps each copy out of a pipe short, since Go cannot interrupt one to collect its garbage.
type inPieces struct{ io.Reader }

func (r inPieces) Read(data []byte) (int, error) {
	const most = 1 << 20
	return r.Reader.Read(data[:min(len(data), most)])
}

// lastWords keeps the start of what a guest writes as it crashes.
type lastWords []byte

func (w *lastWords) Write(text []byte) (int, error) {
	const most = 1024
	*w = append(*w, text[:min(len(text), most-len(*w))]...)
	return len(text), nil
}
