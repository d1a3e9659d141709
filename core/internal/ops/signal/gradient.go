package signal

import (
	"github.com/pir/pir/core/internal/adjoint"
)

var gradOverlapAdd = adjoint.Of(func(r adjoint.Rule) {
	x, axis := r.In("x"), r.Int("axis")
	length := x.Value.Type.Shape[1]
	if axis != 0 {
		length = x.Value.Type.Shape[x.Rank()-2]
	}
	if length < 0 {
		r.Refuse("for frames of unknown length")
	}
	r.Give("x", r.D("out").Apply("frame", length, r.Int("hop_length"), axis).Reshape(x.Shape()))
})
