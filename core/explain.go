package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// explain finds out whether a run failed for the sizes of its feeds. If so it tells where they stop fitting in
// the model as the user knows it: the op that failed may be a fused one, with its dimensions in another order.
// Any other failure is returned as it is.
func (s *Session) explain(feeds []*tensor.Tensor, failure error) error {
	failed := innermostOp(failure)
	if failed == nil || !errors.As(failure, new(abort.Misfit)) || errors.Is(failure, ErrInternal) {
		return failure
	}
	sized := s.source.Clone()
	// An op that does not fit keeps the types that it has, so these must hold for any size.
	misfitsAt(sized, func(i int) tensor.Shape { return s.feeds[i].admitted })
	misfits := misfitsAt(sized, func(i int) tensor.Shape { return feeds[i].Shape() })
	// Only the block of the failure is known to have run. A branch often guards against the sizes that it cannot take.
	ran := blockPath(failed)
	misfits = slices.DeleteFunc(misfits, func(misfit *ir.OpError) bool { return !slices.Equal(blockPath(misfit.Op), ran) })
	if len(misfits) == 0 {
		return failure
	}
	alike := slices.IndexFunc(misfits, func(misfit *ir.OpError) bool { return misfit.Op.Name == failed.Name })
	misfit := misfits[max(alike, 0)]
	for outer := misfit.Op.Block().Parent(); outer != nil; outer = outer.Block().Parent() {
		misfit = &ir.OpError{Op: outer, Err: misfit}
	}
	given, shapes := make([]string, len(feeds)), map[string]tensor.Shape{}
	for i, f := range s.feeds {
		shapes[f.Name] = feeds[i].Shape()
		given[i] = f.Name + " of shape " + feeds[i].Shape().String()
	}
	return &explained{fmt.Errorf("%w: the model cannot take %s: %w%s", ErrInput, strings.Join(given, " with "), misfit, s.source.advise(shapes)), failure}
}

// explained reads as its explanation, and keeps the failure for errors.Is.
type explained struct{ explanation, failure error }

func (e *explained) Error() string { return e.explanation.Error() }

func (e *explained) Unwrap() []error { return []error{e.explanation, e.failure} }

// innermostOp returns the op that an error is about, rather than those whose regions hold it, or nil.
func innermostOp(err error) (o *ir.Op) {
	for at, ok := errors.AsType[*ir.OpError](err); ok; at, ok = errors.AsType[*ir.OpError](at.Err) {
		if at.Op.Block() != nil { // a kernel may evaluate ops that are in no program
			o = at.Op
		}
	}
	return o
}

// blockPath tells an op's block from the program's others in a way that outlasts the passes: for each op around it,
// how many regions come before its own in the block of that op.
func blockPath(o *ir.Op) (path []int) {
	for ; o.Block().Parent() != nil; o = o.Block().Parent() {
		parent := o.Block().Parent()
		regions := slices.IndexFunc(parent.Regions(), func(r *ir.Region) bool { return r.Block() == o.Block() })
		for before := parent.Prev(); before != nil; before = before.Prev() {
			regions += len(before.Regions())
		}
		path = append(path, regions)
	}
	return path
}

// misfitsAt infers a model for some shapes of its feeds, and returns the error of each op that cannot take them.
func misfitsAt(m *Model, shapeOf func(feed int) tensor.Shape) []*ir.OpError {
	for i, o := range m.ends(op.Feed) {
		declareShape(o, shapeOf(i))
	}
	dialects := &misfitFinder{Registry: m.Registry}
	if m.Infer(dialects) != nil {
		return nil
	}
	return dialects.misfits
}

// misfitFinder is the dialects of an inference that goes on past the ops that fail.
type misfitFinder struct {
	*op.Registry
	misfits []*ir.OpError
}

func (f *misfitFinder) Infer(o *ir.Op) ([]ir.Type, error) {
	in := f.Args(o)
	if in == nil {
		return nil, ir.ErrUnknownOp
	}
	types, err := in.Infer(f)
	if err == nil {
		return types, nil
	}
	f.misfits = append(f.misfits, &ir.OpError{Op: o, Err: err})
	for _, result := range o.Results() {
		types = append(types, result.Type)
	}
	return types, nil
}
