package core_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

var rounds = flag.Int("rounds", 6, "how many runs each of the sixteen callers makes")

// countdown is a context that ends at its nth checkpoint, so that no test depends on a timer.
type countdown struct {
	context.Context
	left atomic.Int64
}

func cancelledAt(t *testing.T, checkpoint int) context.Context {
	c := &countdown{Context: t.Context()}
	c.left.Store(int64(checkpoint))
	return c
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestSixteenCallersGetALoneCallersAnswers(t *testing.T) {
	t.Run("one plan", func(t *testing.T) {
		shareSession(t, sample(t), func(size int) feeds { return line(16 + 5*size) })
	})
	t.Run("a chain of plans", func(t *testing.T) { shareSession(t, selecting(t, 12), ramp) })
}

// ramp returns an input for [selecting].
func ramp(size int) feeds {
	values := make([]float32, size)
	for i := range values {
		values[i] = float32(i)
	}
	return feeds{"x": tensor.Vector(values...)}
}

func shareSession(t *testing.T, model *core.Model, input func(size int) feeds) {
	const sizes = 12
	lone := open(t, model, core.Options{Threads: 1})
	inputs, want := make([]feeds, sizes), make([][]float32, sizes)
	for i := range inputs {
		inputs[i] = input(i)
		want[i] = first(t, lone, inputs[i])
	}
	for _, options := range []core.Options{{}, {MemoryBudget: 2 << 20}} {
		shared := open(t, model, options)
		var callers sync.WaitGroup
		var cancelled atomic.Int64
		for caller := range uint64(16) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(caller, 0))
				for range *rounds {
					i, ctx := random.IntN(sizes), t.Context()
					if random.IntN(2) == 0 {
						ctx = cancelledAt(t, random.IntN(100))
					}
					if outputs, err := shared.Run(ctx, inputs[i]); err == nil {
						assert.Equal(t, want[i], tensor.Values[float32](outputs[0]))
					} else if assert.Equal(t, context.Canceled, err) && assert.Error(t, ctx.Err()) {
						cancelled.Add(1)
					}
				}
			})
		}
		callers.Wait()
		require.Positive(t, cancelled.Load())
	}
}

// TestEachCheckpointCancels includes those that planning passes while it computes sizes.
func TestEachCheckpointCancels(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x",shape:[1],dtype:float32}
		%size = "shape"(%x)
		%wide = "cast"(%size) {dtype:float32}
		%y = "sqrt"(%wide)
		%out = "fetch"(%y) {name:"y",col:0}`)
	for checkpoint := 0; ; checkpoint++ {
		_, err := open(t, model, core.Options{}).Run(cancelledAt(t, checkpoint), feeds{"x": tensor.Vector[float32](1)})
		if err == nil {
			break
		}
		require.Equal(t, context.Canceled, err)
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // which empties each sync.Pool
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	return int(heap.HeapAlloc)
}

// slack is how much the live heap may grow in a test that wants it flat.
const slack = 256 << 10

func TestMemoryAndGoroutinesAreFlat(t *testing.T) {
	model, rows := affine(t), 0
	serve := func(session *core.Session, runs int) {
		for range runs {
			rows = rows%999 + 1 // far more sizes than have their plans kept
			_, _ = session.Run(cancelledAt(t, rows%8), feeds{"x": tensor.Must(tensor.Zeros(tensor.Float32, rows, 2))})
		}
	}
	session := open(t, model, core.Options{})
	serve(session, 1000)
	heap, goroutines := liveHeap(), runtime.NumGoroutine()
	serve(session, 1000**rounds)
	assert.Less(t, liveHeap(), heap+slack)
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	runtime.KeepAlive(session)
}

func TestCloseLetsGoOfEverything(t *testing.T) {
	model := sample(t)
	use := func() *core.Session {
		session := open(t, model, core.Options{})
		first(t, session, line(200))
		require.NoError(t, session.Close())
		return session
	}
	use() // which starts the process's workers
	heap, goroutines := liveHeap(), runtime.NumGoroutine()
	var closed *core.Session
	for range *rounds {
		closed = use()
	}
	assert.Less(t, liveHeap(), heap+slack)
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	runtime.KeepAlive(closed) // as a caller may
}
