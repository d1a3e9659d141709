package exec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

func TestOnlyARowThatIsJustSearchedIsMarked(t *testing.T) {
	for name, spoil := range map[string]func(b *builder, gemm *driver.GEMM, search, later *driver.Reduce){
		"": func(*builder, *driver.GEMM, *driver.Reduce, *driver.Reduce) {},
		"fetched": func(b *builder, gemm *driver.GEMM, _, _ *driver.Reduce) {
			b.buffers[gemm.Out.Buffer].storage = exported
		},
		"read again":   func(_ *builder, _ *driver.GEMM, search, later *driver.Reduce) { later.X = search.X },
		"for least":    func(_ *builder, _ *driver.GEMM, search, _ *driver.Reduce) { search.Reduction = driver.ArgMin },
		"in two parts": func(_ *builder, _ *driver.GEMM, search, _ *driver.Reduce) { search.Outer, search.Extent = 2, 4 },
	} {
		b := newBuilder(&Executable{Config: Config{Backend: eagerChainer{}}})
		b.inRegion = true
		gemm := &driver.GEMM{M: 1, N: 8, Out: driver.View{Buffer: b.Temp(32)}}
		search := &driver.Reduce{Reduction: driver.ArgMax, Axis: driver.Axis{Outer: 1, Extent: 8, Inner: 1}, X: gemm.Out.Buffer, Out: b.Temp(16)}
		later := &driver.Reduce{X: b.Temp(32), Out: b.Temp(4)}
		spoil(b, gemm, search, later)
		for _, step := range []driver.Step{gemm, search, later} {
			require.NoError(t, b.emit(nil, step))
		}
		require.NoError(t, b.markGreatest())
		require.Equal(t, name == "", b.tasks[0].step.(*driver.GEMM).OnlyGreatest, name)
	}
}
