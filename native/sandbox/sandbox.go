// Package sandbox runs models that are not trusted. Each session is a WebAssembly guest that parses and runs one
// model, and has no files, environment or network:
//
//	box, err := sandbox.New(ctx, guest, sandbox.Config{MemoryLimit: 1 << 30, Timeout: 10 * time.Second})
//	session, err := box.Load(ctx, "upload/model", sandbox.Options{})
//	outputs, err := session.Run(ctx, inputs)
//
// The guest itself is trusted: it is pir-wasi.wasm of this version of the module, which comes with each release,
// and which "make wasi-guest" builds.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/native/internal/meter"
	"github.com/pir/pir/native/internal/wasmhost"
)

// The bounds of Config.MemoryLimit, and its default.
const (
	minMemoryLimit     = 32 << 20
	maxMemoryLimit     = wasmhost.MaxMemory
	defaultMemoryLimit = 2 << 30
)

var defaultTimeout = time.Minute

// Errors for errors.Is, beside those of package core. A missed deadline is context.DeadlineExceeded.
var (
	// ErrMemoryLimit is a call that needed more than Config.MemoryLimit.
	ErrMemoryLimit = errors.New("the sandbox's memory limit is reached")
	// ErrTrap is a guest that crashed.
	ErrTrap = errors.New("the sandbox's guest crashed")
	// ErrGuest is a guest that is not pir's, or is of another version.
	ErrGuest = errors.New("wrong guest")
)

// Config holds a sandbox's limits.
type Config struct {
	// MemoryLimit bounds the bytes of each session: its files, weights and activations.
	// It is 32 MiB to 4 GiB, and 2 GiB by default.
	MemoryLimit int64
	// Timeout bounds each load and each run, as the deadline of their context does.
	// If it is 0, one whose context has no deadline gets a minute.
	Timeout time.Duration
	// CacheDir, unless it is empty, keeps the guest's compiled code between processes. Damaged code is compiled again.
	// Whoever can write there can run code in this process.
	CacheDir string
}

// Sandbox is a compiled guest. It is safe for concurrent use, and its sessions run side by side.
type Sandbox struct {
	config   Config
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	cache    wazero.CompilationCache
	// open ends when the sandbox is closed, and the guests with it.
	open  context.Context
	close context.CancelFunc
	// running is held for reading by each guest, so that its code and memory outlive it.
	running sync.RWMutex
}

// New compiles a guest, which takes seconds unless the cache has it.
func New(ctx context.Context, guest []byte, config Config) (*Sandbox, error) {
	config.MemoryLimit = cmp.Or(config.MemoryLimit, defaultMemoryLimit)
	if config.MemoryLimit < minMemoryLimit || config.MemoryLimit > maxMemoryLimit {
		return nil, fmt.Errorf("the memory limit is %d bytes, want %d MiB to %d MiB", config.MemoryLimit, minMemoryLimit>>20, maxMemoryLimit>>20)
	}
	if config.Timeout < 0 {
		return nil, fmt.Errorf("the time limit is %v, want 0 or more", config.Timeout)
	}
	s := &Sandbox{config: config}
	if err := s.compile(ctx, guest); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrGuest, err))
	}
	s.open, s.close = context.WithCancel(context.Background())
	if err := s.checkVersion(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) compile(ctx context.Context, guest []byte) error {
	metered, err := meter.Insert(guest)
	if err != nil {
		return err
	}
	s.cache, err = wasmhost.WithCache(ctx, s.config.CacheDir, metered, func(cache wazero.CompilationCache) (err error) {
		s.runtime = wazero.NewRuntimeWithConfig(ctx, wasmhost.Capped(s.config.MemoryLimit).WithCompilationCache(cache))
		if _, err = wasi_snapshot_preview1.Instantiate(ctx, s.runtime); err == nil {
			s.compiled, err = s.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), metered)
		}
		if err != nil {
			return errors.Join(err, s.runtime.Close(ctx))
		}
		return nil
	})
	return err
}

func (s *Sandbox) checkVersion(ctx context.Context) error {
	g := s.start(s.open)
	defer g.stop()
	switch reply, err := g.call(ctx, &wire.Request{Call: wire.TellVersion}); {
	case errors.Is(err, ErrTrap):
		return fmt.Errorf("%w: it does not answer as pir's WASI guest does: %w", ErrGuest, err)
	case err != nil:
		return err
	case reply.Version != wire.Version:
		return fmt.Errorf("%w: its version is %s, want %s", ErrGuest, reply.Version, wire.Version)
	}
	return nil
}

// Close ends every session, and frees the compiled code. Calls in progress fail with core.ErrClosed.
func (s *Sandbox) Close() error {
	s.close()
	s.running.Lock()
	defer s.running.Unlock()
	ctx := context.Background()
	return errors.Join(s.runtime.Close(ctx), s.cache.Close(ctx))
}
