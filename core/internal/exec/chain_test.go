package exec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/internal/driver"
)

// eagerChainer chains whatever it is offered. It is its own task.
type eagerChainer struct{ driver.Task }

func (eagerChainer) Scratch() int { return 0 }

func (c eagerChainer) Prepare(driver.Step, driver.Constants) (driver.Task, error) { return c, nil }

func (eagerChainer) ChainLength(convs []*driver.Conv, _ driver.Constants) int { return len(convs) }

func TestOnlyPrivateResultsAreChained(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(b *builder, convs []*driver.Conv)
		tasks int
	}{
		"private":         {func(*builder, []*driver.Conv) {}, 1},
		"fetched":         {func(b *builder, convs []*driver.Conv) { b.buffers[convs[0].Out].storage = exported }, 2},
		"also a residual": {func(_ *builder, convs []*driver.Conv) { convs[2].Residual = convs[0].Out }, 2},
		"side by side":    {func(_ *builder, convs []*driver.Conv) { convs[1].X, convs[2].X = convs[0].X, convs[0].X }, 3},
	} {
		b := newBuilder(&Executable{Config: Config{Backend: eagerChainer{}}})
		convs := []*driver.Conv{{X: b.Temp(4), Out: b.Temp(4)}}
		for i := range 2 {
			convs = append(convs, &driver.Conv{X: convs[i].Out, Out: b.Temp(4)})
		}
		c.spoil(b, convs)
		for _, conv := range convs {
			require.NoError(t, b.emit(nil, conv))
		}
		require.NoError(t, b.chain())
		require.Len(t, b.tasks, c.tasks, name)
		require.NotContains(t, b.tasks[c.tasks-1].reads, convs[1].Out, name)
	}
}
