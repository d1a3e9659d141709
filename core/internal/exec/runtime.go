package exec

import (
	"context"
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/op"
)

// runtime is what one call of a host kernel has of the run.
type runtime struct {
	run *run
	// node is set for an op that runs between plans, as all with regions do. The run's holds from held on are the op's.
	node *node
	held int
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
	r, b := h.run, h.node.regions[region]
	if len(args) != len(b.args) {
		return nil, fmt.Errorf("the block got %d arguments, want %d", len(args), len(b.args))
	}
	for i, reg := range b.args {
		r.set(reg, value{Datum: args[i]})
	}
	if !h.node.loops() { // its kernel may still have what the last call yielded
		for _, memory := range r.holds[h.held:] {
			r.escape(memory)
		}
	}
	r.releaseHeld(h.held)
	r.unset(b.unreadArgs)
	if err := r.runNodes(b); err != nil {
		return nil, err
	}
	if err := r.fillValues(h.node, b.yielded, r.handsOn(h.node)); err != nil {
		return nil, err
	}
	yielded := mapped(b.yielded, r.read)
	for i, reg := range b.yielded {
		r.eachCounted(reg, yielded[i], r.hold)
	}
	r.unset(b.ownYielded)
	return yielded, nil
}

// loops reports whether the node keeps nothing of what its region yields, once it has run the region again.
func (n *node) loops() bool { return n.op.Name == control.WhileOp }
