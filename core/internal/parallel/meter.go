package parallel

import (
	"context"

	"github.com/pir/pir/core/internal/abort"
)

// Interval is the work, in elements touched, between two checkpoints.
const Interval = 1 << 15

// A Meter counts the work of one goroutine, and passes checkpoints in what cannot be cut into parts, such as a sort.
type Meter struct {
	// Context ends the work, by [abort.With], if it is done at a checkpoint.
	Context context.Context
	spent   int
}

// Spend counts work, in elements touched.
func (m *Meter) Spend(work int) {
	if m.spent += work; m.spent >= Interval {
		m.checkpoint()
	}
}

func (m *Meter) checkpoint() {
	m.spent = 0
	if err := Checkpoint(m.Context); err != nil {
		abort.With("%w", err)
	}
}
