package exec

import (
	"context"
	"errors"
	"fmt"

	"github.com/pir/pir/core/op"
)

// runtime is what one call of a host kernel has of the run.
type runtime struct {
	run *run
	// node and after are set for an op that runs between plans, as all with regions do.
	node  *node
	after *plan
}

func (h *runtime) Context() context.Context { return h.run.frame.Context }

func (h *runtime) Threads() int { return h.run.Threads }

func (h *runtime) Eval(name string, args ...any) ([]op.Datum, error) {
	o, err := h.run.Registry.Detached(name, args...)
	if err != nil {
		return nil, err
	}
	results, err := h.run.Fold(h.Context(), o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Name, err)
	}
	return results, nil
}

func (h *runtime) RunRegion(region int, args []op.Datum) ([]op.Datum, error) {
	if h.node == nil || region >= len(h.node.regions) {
		return nil, errors.New("the op has no such region")
	}
	return h.run.runBlock(h.node.regions[region], h.after, region, args)
}
