package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/ranks"
	"github.com/pir/pir/native/mpi"
)

// rankFlags belongs to the commands that can run on several ranks.
type rankFlags struct {
	Ranks count  `placeholder:"N" xor:"ranks" help:"Run on N ranks in this process. {rank} in a file name stands for each one's number."`
	MPI   bool   `name:"mpi" xor:"ranks" help:"Run as one of the ranks that mpirun or srun has started."`
	Ring  []ring `placeholder:"ID=a,b" sep:"none" help:"The ranks that a ring_id stands for (default: all). Repeatable."`
}

// placeholder stands for a rank's number in a file name.
const placeholder = "{rank}"

func forRank(name string, id int) string {
	return strings.ReplaceAll(name, placeholder, strconv.Itoa(id))
}

func (f *rankFlags) distributed() bool { return f.Ranks > 0 || f.MPI }

// team is the ranks of a command.
type team struct {
	size int
	// here lists the ranks that are in this process.
	here  []int
	rings map[int][]int
	run   func(ctx context.Context, main func(context.Context, core.Rank) error) error
}

func (f *rankFlags) validate(sandboxed bool) error {
	switch {
	case !f.distributed() && len(f.Ring) > 0:
		return errors.New("--ring needs --ranks or --mpi")
	case f.distributed() && sandboxed:
		return errors.New("--ranks and --mpi do not go with --sandbox")
	case f.Ranks > ranks.MaxLocal:
		return fmt.Errorf("--ranks is %d, want 1 to %d", f.Ranks, ranks.MaxLocal)
	}
	return nil
}

// withTeam keeps the ranks that the flags ask for ready during use. Without such flags the team is nil.
func (f *rankFlags) withTeam(use func(*team) error) error {
	rings := map[int][]int{}
	for _, r := range f.Ring {
		rings[r.id] = r.ranks
	}
	switch {
	case f.MPI:
		world, err := mpi.Open()
		if err != nil {
			return fmt.Errorf("--mpi: %w", err)
		}
		return errors.Join(use(&team{world.Size(), []int{world.ID()}, rings, world.Run}), world.Close())
	case f.Ranks > 0:
		return use(localTeam(int(f.Ranks), rings))
	}
	return use(nil)
}

func localTeam(size int, rings map[int][]int) *team {
	t := &team{size: size, rings: rings, run: func(ctx context.Context, main func(context.Context, core.Rank) error) error {
		return core.RunRanks(ctx, size, main)
	}}
	for id := range size {
		t.here = append(t.here, id)
	}
	return t
}

// runRanks is pir run on each rank. Their results are printed at the end, each line marked with its rank.
func (r *runCommand) runRanks(c *console, t *team) error {
	printed := make([]bytes.Buffer, t.size)
	err := t.run(c.ctx, func(ctx context.Context, rank core.Rank) error {
		options := r.options()
		options.Rank, options.Rings = rank, t.rings
		return r.onRank(rank.ID()).runWith(c.onRank(ctx, rank, &printed[rank.ID()]), options)
	})
	for _, id := range t.here { // after a failure or an interrupt too
		for line := range strings.Lines(printed[id].String()) {
			if r.JSON {
				c.printf("{\"rank\":%d,\"result\":%s}\n", id, strings.TrimSpace(line))
			} else {
				c.printf("rank %d: %s", id, line)
			}
		}
	}
	return err
}

// onRank returns the command with a rank's own file names.
func (r *runCommand) onRank(id int) *runCommand {
	own := *r
	own.Model, own.Inputs, own.Labels = forRank(r.Model, id), forRank(r.Inputs, id), forRank(r.Labels, id)
	own.Output, own.Draw, own.Mask, own.Images = outputForRank(r.Output, id), outputForRank(r.Draw, id), outputForRank(r.Mask, id), nil
	for _, image := range r.Images {
		own.Images = append(own.Images, forRank(image, id))
	}
	return &own
}

// outputForRank leaves a file that all ranks would share to rank 0.
func outputForRank(name string, id int) string {
	if id > 0 && !strings.Contains(name, placeholder) {
		return ""
	}
	return forRank(name, id)
}

// onRank returns a rank's console. Progress and notes are much the same on all, so only those of rank 0 are shown.
func (c *console) onRank(ctx context.Context, rank core.Rank, out io.Writer) *console {
	if rank.ID() > 0 {
		return &console{ctx: ctx, out: out, log: io.Discard}
	}
	return &console{ctx: ctx, out: out, log: c.log}
}
