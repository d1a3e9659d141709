package pluginabi_test

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/custom"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/pluginabi"
)

// honest has every part that the ABI can carry.
var honest = custom.Op{
	Name: "f", Inputs: []string{"X", "V@VECTOR", "Y@OPTIONAL"}, Outputs: []string{"Out", "W@VECTOR"},
	Attrs: []string{"int[] a", "str b"}, InPlace: map[string]string{"V@VECTOR": "W@VECTOR"},
	Infer:  func(m *custom.Meta) ([]custom.Type, error) { return []custom.Type{m.In("X")}, nil },
	Kernel: func(*custom.Call) error { return nil },
	Shard: func(*custom.Meta) (custom.Sharding, error) {
		return custom.Sharding{Inputs: map[string][]string{"X": {"ab"}, "V@VECTOR": {"a."}}, Outputs: map[string][]string{"Out": {"ab"}}}, nil
	},
}

const requestKinds = 4

// use takes the op through every kind of request, and lets edit change the replies.
func use(ctx context.Context, edit func(kind byte, reply []byte) []byte) error {
	ops, err := pluginabi.Host{Memory: memoryCap, Call: func(_ context.Context, request []byte) ([]byte, error) {
		return edit(request[0], serve(honest, request)), nil
	}}.Ops(ctx)
	if err != nil {
		return err
	}
	defs, err := custom.Defs(ops...)
	if err != nil {
		return err
	}
	model, err := core.NewModel(defs...)
	if err != nil {
		return err
	}
	b := model.Builder()
	x := b.Value("data", "x", []int{2, 3}, tensor.Float32)
	if b.Op("fetch", b.Value("custom_op.f_", x, b.Combine(b.Value("exp", x)), nil, []int{1}, "text"), "y", 0); b.Err() != nil {
		return b.Err()
	}
	plan := shard.Plan{Mesh: shard.Mesh{2}, Placements: map[string][]shard.Placement{"x": {shard.Split(0)}}}
	if _, err := plan.Apply(model, 0); err != nil {
		return err
	}
	session, err := core.NewSession(model, core.Options{Unoptimized: true})
	if err == nil {
		_, err = session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Must(tensor.Zeros(tensor.Float32, 2, 3))})
	}
	return err
}

func honestReplies(tb testing.TB) (replies [requestKinds][]byte) {
	require.NoError(tb, use(tb.Context(), func(kind byte, reply []byte) []byte {
		replies[kind] = slices.Clone(reply)
		return reply
	}))
	return replies
}

// withstands gives every request of one kind the same reply. The host may refuse it, but not by recovering
// from a fault of its own, and must not allocate much more than the plug-in has.
func withstands(t *testing.T, kind byte, reply []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := use(t.Context(), func(asked byte, honest []byte) []byte {
		if asked == kind%requestKinds {
			return slices.Clone(reply)
		}
		return honest
	})
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16*memoryCap+256*len(reply)))
	if err != nil && !fromPlugin(reply, err) {
		require.NotContains(t, err.Error(), "runtime error")
	}
}

// fromPlugin reports whether an error may be the plug-in's own words: a reply that starts with some, or the
// complaint of an honest guest about a request that follows a false description.
func fromPlugin(reply []byte, err error) bool {
	return len(reply) > 0 && reply[0] != 0 || strings.Contains(err.Error(), "the plug-in panicked")
}

// TestHostWithstandsEachWordChanged puts the numbers that readers get wrong in place of every word of every reply.
func TestHostWithstandsEachWordChanged(t *testing.T) {
	for kind, reply := range honestReplies(t) {
		for at := 0; at < len(reply); at += 8 {
			withstands(t, byte(kind), reply[:at])
			for _, word := range []int64{0, 1, 2, 9, -1, -2, '.', 1 << 17, 1 << 26, 1 << 32, math.MaxInt64, math.MinInt64} {
				changed := slices.Clone(reply)
				binary.LittleEndian.PutUint64(changed[at:], uint64(word))
				withstands(t, byte(kind), changed)
			}
		}
	}
}

func TestHostWithstandsNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for kind, reply := range honestReplies(t) {
		for range 100 {
			changed := slices.Clone(reply)
			for range 1 + random.IntN(4) {
				changed[random.IntN(len(changed))] = byte(random.IntN(128))
			}
			withstands(t, byte(kind), changed)
		}
	}
}

func TestLimitsOnReplies(t *testing.T) {
	for want, c := range map[string]struct {
		kind  byte
		reply []byte
	}{
		"reply has 2097152 bytes":       {0, make([]byte, 2<<20)},
		"past the plug-in's memory cap": {1, message("", 1, "int8", 1, memoryCap+1)},
		"a list has 65537 items":        {2, message("", 1<<16+1, make([]byte, 1<<20))},
		"aaaa":                          {3, message(strings.Repeat("a", 1<<20))},
	} {
		err := use(t.Context(), func(kind byte, honest []byte) []byte {
			if kind == c.kind {
				return c.reply
			}
			return honest
		})
		require.ErrorContains(t, err, want)
		require.Less(t, len(err.Error()), 2000)
	}
}

func FuzzReply(f *testing.F) {
	for kind, reply := range honestReplies(f) {
		f.Add(byte(kind), reply)
	}
	f.Fuzz(withstands)
}
