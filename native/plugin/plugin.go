// Package plugin loads custom ops from a WebAssembly module. Its code is not trusted: it sees no files, network,
// clock or environment, and runs under a memory cap and a deadline. docs/custom-ops.md specifies the ABI.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/internal/pluginabi"
	"github.com/pir/pir/native/internal/meter"
	"github.com/pir/pir/native/internal/wasmhost"
)

const (
	defaultMemory  = 1 << 30
	defaultTimeout = 30 * time.Second
)

var errClosed = errors.New("the plug-in is closed")

// Options limit a plug-in.
type Options struct {
	// MemoryLimit is the most bytes that one instance may have: 1 GiB by default, and at most 4 GiB.
	MemoryLimit int64
	// Timeout is the longest that one call may take: 30 seconds by default. A run's context can end it sooner.
	Timeout time.Duration
}

// Plugin is an open module. It is safe for concurrent use: each call draws one of at most GOMAXPROCS instances
// from a pool, and an instance that fails is replaced.
type Plugin struct {
	options  Options
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	defs     []op.Def
	turns    chan struct{} // holds a token for each call under way
	idle     chan *instance
	// open ends when the plug-in is closed, and the calls under way with it.
	open  context.Context
	close context.CancelFunc
	// calling is held for reading by each call, so that its code and memory outlive it.
	calling sync.RWMutex
}

// Open compiles a module, and checks the ops that it declares.
func Open(ctx context.Context, module []byte, options Options) (*Plugin, error) {
	if options.MemoryLimit < 0 || options.MemoryLimit > wasmhost.MaxMemory || options.Timeout < 0 {
		return nil, fmt.Errorf("the plug-in's limits are %+v, want no negative one, and at most 4 GiB", options)
	}
	options = Options{cmp.Or(options.MemoryLimit, defaultMemory), cmp.Or(options.Timeout, defaultTimeout)}
	config := wasmhost.Capped(options.MemoryLimit).WithCloseOnContextDone(true)
	instances := runtime.GOMAXPROCS(0)
	p := &Plugin{
		options: options, runtime: wazero.NewRuntimeWithConfig(ctx, config),
		turns: make(chan struct{}, instances), idle: make(chan *instance, instances),
	}
	p.open, p.close = context.WithCancel(context.Background())
	if err := p.load(ctx, module); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Plugin) load(ctx context.Context, module []byte) (err error) {
	if module, err = vet(module); err == nil {
		module, err = meter.AddCheckpoints(module)
	}
	if err == nil {
		p.compiled, err = p.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module)
	}
	if err != nil {
		return fmt.Errorf("cannot compile the plug-in: %w", err)
	}
	if err := checkExports(p.compiled); err != nil {
		return fmt.Errorf("the module is not a plug-in: %w", err)
	}
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, p.runtime); err != nil {
		return err
	}
	ops, err := pluginabi.Host{Call: p.call, Memory: p.options.MemoryLimit}.Ops(ctx)
	if err != nil {
		return err
	}
	p.defs, err = custom.Defs(ops...)
	return err
}

// Defs returns the plug-in's ops, for core.Load. They work until [Plugin.Close].
func (p *Plugin) Defs() []op.Def { return slices.Clone(p.defs) }

// Close frees the plug-in's code and memory. Calls under way fail, as later ones do.
func (p *Plugin) Close() error {
	p.close()
	p.calling.Lock()
	defer p.calling.Unlock()
	for len(p.idle) > 0 {
		(<-p.idle).close()
	}
	return p.runtime.Close(context.Background())
}

// call carries one request to an instance.
func (p *Plugin) call(ctx context.Context, request []byte) ([]byte, error) {
	if int64(len(request)) >= p.options.MemoryLimit {
		return nil, fmt.Errorf("its arguments take %d bytes, past the plug-in's memory cap of %d", len(request), p.options.MemoryLimit)
	}
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.calling.RLock()
	defer p.calling.RUnlock()
	if p.open.Err() != nil {
		return nil, errClosed
	}
	limited, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	defer context.AfterFunc(p.open, cancel)()
	in := p.draw()
	reply, err := in.call(limited, p, request)
	if err == nil && limited.Err() == nil { // a context that ends closes the instance, even as the call returns
		p.idle <- in
		return reply, nil
	}
	in.close()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case p.open.Err() != nil:
		return nil, errClosed
	case limited.Err() != nil:
		return nil, fmt.Errorf("the plug-in took longer than %v: %w", p.options.Timeout, limited.Err())
	}
	return nil, in.explain(err)
}

func (p *Plugin) draw() *instance {
	select {
	case in := <-p.idle:
		return in
	default:
		return &instance{}
	}
}
