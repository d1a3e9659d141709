package ranks

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/tensor"
)

// ErrDisagree is the error of ranks whose ops do not go together.
var ErrDisagree = errors.New("the ranks disagree")

// Intent is what a rank is about to do. Ranks compare intents before any data moves, since a transport
// that is called in two ways at once hangs or mixes memory up.
type Intent struct {
	Op    string
	Ring  int
	Group []int
	Root  int
	DType tensor.DType
	Shape tensor.Shape
	// Only the part numbered Part, of Parts, is sent.
	Part, Parts int
}

// differ returns the first point on which two intents differ, or nil.
// It leaves out Op, since a send and its receive have two names.
func (a *Intent) differ(self, other int, b *Intent) error {
	switch {
	case a.Ring != b.Ring:
		return disagreement("ring_id", self, other, a.Ring, b.Ring)
	case !slices.Equal(a.Group, b.Group):
		return disagreement(fmt.Sprint("ranks of ring ", a.Ring), self, other, a.Group, b.Group)
	case a.DType != b.DType:
		return disagreement("dtype", self, other, a.DType, b.DType)
	case !a.Shape.Admits(b.Shape):
		return disagreement("shape", self, other, a.Shape, b.Shape)
	case a.Root != b.Root:
		return disagreement("root", self, other, a.Root, b.Root)
	case a.Part != b.Part || a.Parts != b.Parts:
		return disagreement("part", self, other, fmt.Sprint(a.Part, " of ", a.Parts), fmt.Sprint(b.Part, " of ", b.Parts))
	}
	return nil
}

// disagreement reads the same on both ranks.
func disagreement(point string, self, other int, mine, theirs any) error {
	if other < self {
		self, other, mine, theirs = other, self, theirs, mine
	}
	return fmt.Errorf("%w on the %s: rank %d has %v, and rank %d has %v", ErrDisagree, point, self, mine, other, theirs)
}
