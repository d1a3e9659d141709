package core

import (
	"math"
	"slices"

	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/tensor"
)

// FLOPs is [Model.FLOPs] as a formula of the inputs' symbols, which may count a pooling window in full where it overhangs
// the image. Trend is a short form of it for large sizes. It reports false if there is no such formula.
//
// An op's rule says what its arithmetic is proportional to, and its steps at one size give the factor.
func (s *Shapes) FLOPs() (formula, trend Expr, ok bool) {
	sizes := s.sampleSizes()
	if sizes == nil {
		return formula, trend, false
	}
	sized := s.model.Clone()
	misfitsAt(sized, func(feed int) tensor.Shape {
		shape := make(tensor.Shape, len(s.Inputs[feed]))
		for axis, d := range s.Inputs[feed] {
			shape[axis], _ = d.Eval(sizes)
		}
		return shape
	})
	total, twin := dim.Of(0), sized.Body.First()
	for o := range s.model.Body.Ops() {
		if flops := exec.FLOPs(sized.Registry, twin); flops > 0 {
			work := s.analysis.Work(o)
			sample, ok := work.Eval(sizes)
			if !ok || sample == 0 {
				return formula, trend, false
			}
			if _, isNumber := work.Int(); isNumber {
				work, sample = dim.Of(1), 1
			}
			total = total.Add(work.Times(int(math.Round(float64(flops) / float64(sample)))))
		}
		twin = twin.Next()
	}
	short := total.Trend()
	if _, isNumber := total.Int(); isNumber || !short.Known() {
		short = total
	}
	return Expr{total}, Expr{short}, total.Known()
}

// sampleSizes returns moderate sizes that meet the constraints, or nil.
func (s *Shapes) sampleSizes() map[string]int {
	const batch, side = 2, 256
	sizes := map[string]int{}
	for _, dims := range s.Inputs {
		for axis, d := range slices.Backward(dims) {
			if name, ok := d.Symbol(); ok && axis == 0 {
				sizes[name] = batch
			} else if ok {
				sizes[name] = side
			}
		}
	}
	return symbolic.Nearest(s.constraints, sizes, 1)
}
