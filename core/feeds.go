package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// feed is an input of a session.
type feed struct {
	Port
	// admitted is the shape that inputs are held to. Paddle does not enforce declared sizes, and PaddleOCR relies on that.
	admitted tensor.Shape
}

func feedsOf(m *Model) []feed {
	var feeds []feed
	for _, o := range m.ends(op.Feed) {
		f := feed{Port: port(o)}
		f.admitted = infermeta.UnknownShape(len(f.Shape))
		if o.Attrs[fixedAttr] == ir.Bool(true) {
			f.admitted = f.Shape
		}
		feeds = append(feeds, f)
	}
	return feeds
}

// arrange checks the inputs and puts them in the order of the feeds.
func (s *Session) arrange(inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	feeds := make([]*tensor.Tensor, len(s.feeds), len(s.feeds)+len(s.mutable))
	var missing []string
	for i, f := range s.feeds {
		t := inputs[f.Name]
		switch {
		case t == nil:
			missing = append(missing, f.String())
		case t.DType() != f.DType:
			return nil, fmt.Errorf("%w: the feed %s is %v, want %v", ErrInput, f.Name, t.DType(), f.DType)
		case len(t.Shape()) != len(f.Shape):
			return nil, fmt.Errorf("%w: the feed %s has the shape %v, want rank %d as in %v", ErrInput, f.Name, t.Shape(), len(f.Shape), f.Shape)
		case !f.admitted.Admits(t.Shape()):
			return nil, fmt.Errorf("%w: the feed %s has the shape %v, but is fixed at %v", ErrInput, f.Name, t.Shape(), f.admitted)
		}
		feeds[i] = t
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%w: missing feed %s (given: %q)", ErrInput, strings.Join(missing, "; "), slices.Sorted(maps.Keys(inputs)))
	}
	return feeds, nil
}
