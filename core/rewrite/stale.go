package rewrite

import (
	"errors"
	"slices"

	"github.com/pir/pir/core/ir"
)

// markStale notes that an op must be inferred again, and so must those in whose regions it stands.
func (d *driver) markStale(o *ir.Op) {
	for ; o != nil && o.Block() != nil; o = o.Block().Parent() {
		d.stale[o] = true
	}
}

// infer infers a stale op. The readers of each result that changes become stale.
func (d *driver) infer(o *ir.Op) error {
	delete(d.stale, o)
	before := make([]ir.Type, len(o.Results()))
	for i, result := range o.Results() {
		before[i] = result.Type
	}
	if err := o.Infer(d.Registry); err != nil {
		return err
	}
	for i, result := range o.Results()[:len(before)] {
		if !identical(before[i], result.Type) {
			for _, use := range result.Uses() {
				d.markStale(use.Op)
			}
		}
	}
	return nil
}

// inferStale brings every type up to date. An op infers its own regions.
func (d *driver) inferStale() error {
	for o := range d.Program.Body.Ops() {
		if d.stale[o] {
			if err := d.infer(o); err != nil && !errors.Is(err, ir.ErrUnknownOp) {
				return err
			}
		}
	}
	return nil
}

// identical may take equal contents for different ones, which costs only an inference.
func identical(a, b ir.Type) bool {
	return a.Kind == b.Kind && a.DType == b.DType && slices.Equal(a.Shape, b.Shape) && slices.EqualFunc(a.Items, b.Items, identical) &&
		a.Const == b.Const && slices.Equal(a.Partial, b.Partial) && a.LoD == nil && b.LoD == nil
}
