package conformance

import (
	"context"
	"fmt"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/ranks"
)

// Ranks returns the number of ranks that the case was recorded on, or 0 if it is not distributed.
// A distributed case has inputs.0.npz and so on, and expected.0.npz and so on for the ranks that are judged.
func (c Case) Ranks() int {
	count := 0
	for c.Has(rankFile("inputs", count)) || c.Has(rankFile("expected", count)) {
		count++
	}
	return count
}

func rankFile(kind string, id int) string { return fmt.Sprintf("%s.%d.npz", kind, id) }

// CheckRank is one rank's part in checking a case. A distributed case takes the first ranks of the job, and any other
// runs on all. Open returns the model's session on a rank.
func (c Case) CheckRank(ctx context.Context, rank core.Rank, open func(core.Rank) (Runner, error)) error {
	team := ranks.Of(rank)
	if count := c.Ranks(); count > rank.Size() {
		return fmt.Errorf("the case needs %d ranks, and there are %d", count, rank.Size())
	} else if count > 0 {
		team = team.First(count)
	}
	if team.ID() >= team.Size() {
		return nil
	}
	model, err := open(team)
	if err != nil {
		return err
	}
	outputs, err := c.run(ctx, model, c.fileOf(team, "inputs"))
	if err != nil {
		return err
	}
	// A wrong answer must not end the job while another rank is still inside a collective.
	if err := team.Barrier(ctx, "no more ops"); err != nil {
		return err
	}
	if expected := c.fileOf(team, "expected"); c.Has(expected) {
		return c.judge(outputs, expected)
	}
	return nil
}

// fileOf returns the name of a rank's own file, if the case has it, or else of the one for all.
func (c Case) fileOf(rank core.Rank, kind string) string {
	if own := rankFile(kind, rank.ID()); c.Has(own) {
		return own
	}
	return kind + ".npz"
}
