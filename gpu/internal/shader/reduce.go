package shader

import (
	"math/bits"

	"github.com/pir/pir/internal/driver"
)

const (
	// maxLanes is the most neighbouring lines that a workgroup reads together: enough to fill a memory transaction.
	maxLanes = 32
	// A member of a team takes at least minShare values, and in a stage of a reduction at most maxShare.
	minShare = 16
	maxShare = 256
	// maxSearch is the longest line whose positions a float holds exactly.
	maxSearch = 1 << 24
)

// teams lays threads over an axis as team.glsl describes.
type teams struct {
	driver.Axis
	size, lanes int
}

func teamsAlong(axis driver.Axis) teams {
	lanes := min(maxLanes, powerOfTwo(axis.Inner))
	return teams{Axis: axis, size: min(Threads/lanes, powerOfTwo(axis.Extent/minShare)), lanes: lanes}
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(max(atLeast, 1)-1)) }

// teamKernel returns the best build of a shader that includes team.glsl.
func (p *Program) teamKernel(shader string, constants ...int) Kernel {
	if p.target.Subgroups {
		shader += ".subgroups"
	}
	return Kernel{shader, words(constants...)}
}

// dispatch gives a team to each of the chunks of each line.
func (t teams) dispatch(kernel Kernel, chunks int, buffers []driver.Buffer, push ...int) Dispatch {
	lines := t.Outer * chunks * t.Inner
	return Dispatch{
		Kernel: kernel, Buffers: buffers, Groups: ceilDiv(lines, Threads/t.size),
		Push: append(words(lines, t.Extent, t.Inner, t.size, t.lanes), words(push...)...),
	}
}

// reduce shortens the lines stage by stage. A mean is a sum over the divisor.
func (p *Program) reduce(s *driver.Reduce, divisor int) bool {
	kernel := p.teamKernel("reduce", int(s.Reduction))
	search := s.Reduction == driver.ArgMax || s.Reduction == driver.ArgMin
	for axis, from := s.Axis, s.X; ; {
		t := teamsAlong(axis)
		chunk := t.size * maxShare
		chunks, to := max(1, ceilDiv(axis.Extent, chunk)), s.Out
		if chunks > 1 {
			to = ScratchA
			if from == ScratchA {
				to = ScratchB
			}
			p.reserve(to, 2*axis.Outer*chunks*axis.Inner)
		}
		d := t.dispatch(kernel, chunks, []driver.Buffer{to, from}, chunks, chunk, flag(from == s.X), flag(chunks == 1), float(float64(divisor)))
		d.Texels = true
		p.dispatch(d)
		if chunks == 1 {
			return !search || s.Extent <= maxSearch
		}
		axis.Extent, from = chunks, to
	}
}

func (p *Program) softmax(s *driver.Softmax) bool {
	t := teamsAlong(s.Axis)
	p.dispatch(t.dispatch(p.teamKernel("softmax"), 1, []driver.Buffer{s.Out, s.X}, flag(s.Log)))
	return s.Extent/t.size <= maxIterations
}

func (p *Program) norm(s *driver.Norm) bool {
	t := teamsAlong(driver.Axis{Outer: s.Rows, Extent: s.Width, Inner: 1})
	buffers := []driver.Buffer{s.Out, s.X, s.ChannelScale, s.Bias, s.Mean, s.Variance}
	p.dispatch(t.dispatch(p.teamKernel("norm"), 1, buffers, present(buffers[2:]...), flag(s.RMS), float(s.Epsilon)))
	return s.Width/t.size <= maxIterations
}
