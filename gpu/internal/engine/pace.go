package engine

import (
	"time"

	"github.com/pir/pir/gpu/internal/shader"
)

// submitTime is how long a submit should take. Windows and amdgpu reset a GPU that is busy with one for about two
// seconds, which leaves room for an estimate of work that is twenty times too low.
const submitTime = 100 * time.Millisecond

// leastBudget keeps a stall of the host from cutting later work into crumbs.
const leastBudget = 1 << 24

// pace is how much work a device does in submitTime, in the unit of [shader.Dispatch.Work].
type pace struct{ budget int64 }

// newPace starts from the slowest device of a kind: 1 GFLOP/s in software, and 20 for a GPU.
func newPace(kind string) pace {
	if kind == "software" {
		return pace{1e8}
	}
	return pace{2e9}
}

// learn takes the time of a submit. The budget falls at once, but at most doubles.
func (p *pace) learn(work int64, took time.Duration) {
	if 2*work >= p.budget { // the time of a smaller one is mostly overhead
		p.budget = int64(max(min(float64(work)*float64(submitTime)/float64(max(took, 1)), 2*float64(p.budget)), leastBudget))
	}
}

// A position is a workgroup of a dispatch.
type position struct{ dispatch, group int }

// A part is the workgroups that one submit runs.
type part struct{ start, end position }

// cut returns the longest part from start on whose work is within a budget, and that work. It has at least one workgroup, if any is left.
func cut(dispatches []shader.Dispatch, start position, budget int64) (p part, work int64) {
	for p = (part{start, start}); p.end.dispatch < len(dispatches); p.end = (position{dispatch: p.end.dispatch + 1}) {
		d := dispatches[p.end.dispatch]
		each := d.Work/int64(d.Groups) + 1
		groups := int(min(max(budget-work, 0)/each, int64(d.Groups-p.end.group)))
		if work == 0 {
			groups = max(groups, 1)
		}
		if p.end.group, work = p.end.group+groups, work+each*int64(groups); p.end.group < d.Groups {
			break
		}
	}
	return p, work
}

// groupsOf returns the range of a dispatch's workgroups that lies in the part.
func (p part) groupsOf(dispatch, groups int) (first, end int) {
	if dispatch < p.start.dispatch || dispatch > p.end.dispatch {
		return 0, 0
	}
	if dispatch == p.start.dispatch {
		first = p.start.group
	}
	if dispatch == p.end.dispatch {
		groups = p.end.group
	}
	return first, groups
}
