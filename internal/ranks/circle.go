package ranks

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pir/pir/internal/driver"
)

// waits knows, for the ranks of one process, whose op each op is waiting to hear from. A rank does one op at a time,
// so ranks that wait in a circle can never go on.
type waits struct {
	mu sync.Mutex
	// awaited has an entry for each rank that waits for a message which has not been sent.
	awaited map[int]int
}

// deliver hands over a message of the ops, and in the same step ends the wait for it.
func (w *waits) deliver(to *local, message driver.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	to.Deliver(driver.OpChannel, message)
	if from, waiting := w.awaited[to.id]; waiting && from == message.From {
		delete(w.awaited, to.id)
	}
}

// begin records that a rank is about to wait for another, unless that would close a circle.
func (w *waits) begin(rank *local, from int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if rank.Holds(from, driver.OpChannel) {
		return nil
	}
	chain := []int{rank.id}
	for next, waiting := from, true; waiting; next, waiting = w.awaited[next] {
		if next == rank.id {
			return Circle(chain)
		}
		chain = append(chain, next)
	}
	w.awaited[rank.id] = from
	return nil
}

func (w *waits) end(rank *local) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.awaited, rank.id)
}

// Circle returns the error of ranks that each wait for the next. It reads the same whichever of them is listed first.
func Circle(chain []int) error {
	first := slices.Index(chain, slices.Min(chain))
	return fmt.Errorf("%w on the order of their ops: each of the ranks %v waits for the next, and the last for the first",
		ErrDisagree, slices.Concat(chain[first:], chain[:first]))
}
