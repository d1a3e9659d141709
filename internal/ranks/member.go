package ranks

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Member is a rank as one session sees it: with the group that each ring stands for.
type Member struct {
	*Rank
	everyone []int
	rings    map[int][]int
}

// NewMember checks the rings, and keeps a copy of them.
func NewMember(rank *Rank, rings map[int][]int) (*Member, error) {
	m := &Member{Rank: rank, everyone: rank.Everyone(), rings: map[int][]int{}}
	for _, ring := range slices.Sorted(maps.Keys(rings)) {
		group := rings[ring]
		distinct := slices.Compact(slices.Sorted(slices.Values(group)))
		if len(group) == 0 || len(distinct) < len(group) || distinct[0] < 0 || distinct[len(distinct)-1] >= rank.Size() {
			return nil, fmt.Errorf("ring %d has the ranks %v, want distinct ones from 0 to %d", ring, group, rank.Size()-1)
		}
		m.rings[ring] = slices.Clone(group)
	}
	return m, nil
}

// Ring returns the ranks of a ring, which the caller must not change.
func (m *Member) Ring(id int) []int {
	if group, listed := m.rings[id]; listed {
		return group
	}
	return m.everyone
}

type memberKey struct{}

// Attach returns the context for a run of the member's session.
func (m *Member) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, memberKey{}, m)
}

// From returns the member that a kernel's context belongs to, or nil if its session has no rank.
func From(ctx context.Context) *Member {
	m, _ := ctx.Value(memberKey{}).(*Member)
	return m
}
