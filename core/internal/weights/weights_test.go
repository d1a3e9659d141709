package weights_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/weights"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

func matrix(value float32) *tensor.Tensor {
	return tensor.Must(tensor.New(slices.Repeat([]float32{value}, 40*40), 40, 40))
}

// packs reports whether asking for a form packs it.
func packs(w weights.Weight, layout any, channelScale driver.Weight) (packed bool) {
	w.Form(layout, channelScale, func() any { packed = true; return w.Read().Clone() })
	return packed
}

// unpacker recovers a matrix of one value.
type unpacker struct {
	value    float32
	lossless bool
}

func (u unpacker) Unpack() *tensor.Tensor { return matrix(u.value) }

func (u unpacker) Lossless() bool { return u.lossless }

func TestAFormIsPackedOnceWhileASessionHoldsIt(t *testing.T) {
	var store weights.Store
	add := func(t *tensor.Tensor) weights.Weight { return store.NewSet(nil).Add(t) }
	held := add(matrix(1))
	require.True(t, packs(held, "rows", nil))
	require.False(t, packs(add(matrix(1)), "rows", nil))

	require.True(t, packs(add(matrix(2)), "rows", nil))
	require.True(t, packs(held, "columns", nil))
	require.True(t, packs(held.As(tensor.Float64), "rows", nil))
	require.True(t, packs(held, "rows", add(tensor.Vector[float32](2))))
	require.True(t, packs(held, "rows", add(tensor.Vector[float32](3))))
	require.False(t, packs(held, "rows", add(tensor.Vector[float32](2))))

	runtime.GC()
	require.True(t, packs(add(matrix(1)), "rows", nil))
}

func TestALossyFormReplacesOnlyAWeightWithOneReader(t *testing.T) {
	for _, c := range []struct {
		shared, lossless, pinned bool
		want                     float32
	}{{want: 2}, {shared: true, lossless: true, want: 2}, {shared: true, want: 1}, {pinned: true, want: 1}} {
		w := new(weights.Store).NewSet(nil).Add(matrix(1))
		if c.shared {
			w.Share()
		}
		if c.pinned {
			w.Pin()
		}
		w.Release(unpacker{2, c.lossless})
		runtime.GC()
		require.Equal(t, matrix(c.want), w.Read(), "%+v", c)
	}
}

func TestALossyRecoveryDoesNotReachOtherSessions(t *testing.T) {
	var store weights.Store
	set := store.NewSet(nil)
	w, scale := set.Add(matrix(1)), set.Add(tensor.Vector[float32](0))
	packs(w, "rows", scale)
	w.Release(unpacker{value: 0})
	packs(w, "rows", nil)
	require.True(t, packs(store.NewSet(nil).Add(matrix(1)), "rows", nil))
	runtime.KeepAlive(w)
}

func TestSessionsShareFoldedConstantsButNotTheCallersMemory(t *testing.T) {
	var store weights.Store
	parameter, folded := matrix(1), matrix(1)
	view := tensor.Must(parameter.Reshape(40, 40))
	require.Same(t, view, store.NewSet(map[string]*tensor.Tensor{"w": parameter}).Add(view).Pin())
	require.Same(t, folded, store.NewSet(nil).Add(folded).Pin())
	require.Same(t, folded, store.NewSet(nil).Add(matrix(1)).Pin())
	runtime.KeepAlive(view)
}
