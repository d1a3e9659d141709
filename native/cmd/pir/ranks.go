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
	Ranks *int     `placeholder:"N" xor:"ranks" help:"Run on N ranks in this process. {rank} in a file name stands for each one's number."`
	MPI   bool     `name:"mpi" xor:"ranks" help:"Run as one of the ranks that mpirun or srun has started."`
	Ring  []string `placeholder:"ID=a,b" sep:"none" help:"The ranks that a ring_id stands for (default: all). Repeatable."`
}

// placeholder stands for a rank's number in a file name.
const placeholder = "{rank}"

func forRank(name string, id int) string {
	return strings.ReplaceAll(name, placeholder, strconv.Itoa(id))
}

func (f *rankFlags) distributed() bool { return f.Ranks != nil || f.MPI }

// team is the ranks of a command.
type team struct {
	size int
	// here lists the ranks that are in this process.
	here  []int
	rings map[int][]int
	run   func(ctx context.Context, main func(context.Context, core.Rank) error) error
}

// withTeam keeps the ranks that the flags ask for ready during use. Without such flags the team is nil.
func (f *rankFlags) withTeam(sandboxed bool, use func(*team) error) error {
	rings, err := f.rings()
	switch {
	case err != nil:
		return err
	case !f.distributed() && len(rings) > 0:
		return fmt.Errorf("%w: --ring needs --ranks or --mpi", errUsage)
	case !f.distributed():
		return use(nil)
	case sandboxed:
		return fmt.Errorf("%w: --ranks and --mpi do not go with --sandbox", errUsage)
	case f.MPI:
		world, err := mpi.Open()
		if err != nil {
			return fmt.Errorf("--mpi: %w", err)
		}
		return errors.Join(use(&team{world.Size(), []int{world.ID()}, rings, world.Run}), world.Close())
	case *f.Ranks < 1 || *f.Ranks > ranks.MaxLocal:
		return fmt.Errorf("%w: --ranks is %d, want 1 to %d", errUsage, *f.Ranks, ranks.MaxLocal)
	}
	return use(localTeam(*f.Ranks, rings))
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

func (f *rankFlags) rings() (map[int][]int, error) {
	rings := map[int][]int{}
	for _, text := range f.Ring {
		id, members, _ := strings.Cut(text, "=")
		var numbers []int
		for _, field := range append([]string{id}, strings.Split(members, ",")...) {
			number, err := strconv.Atoi(field)
			if err != nil {
				return nil, fmt.Errorf("%w: --ring is %q, want an id and its ranks, as in 1=0,2", errUsage, text)
			}
			numbers = append(numbers, number)
		}
		rings[numbers[0]] = numbers[1:]
	}
	return rings, nil
}

// runRanks is pir run on each rank. Their results are printed at the end, each line marked with its rank.
func (r *runCommand) runRanks(c *console, t *team) error {
	printed := make([]bytes.Buffer, t.size)
	err := t.run(c.ctx, func(ctx context.Context, rank core.Rank) error {
		options := r.options()
		options.Rank, options.Rings = rank, t.rings
		return r.onRank(rank.ID()).runWith(c.onRank(ctx, rank, &printed[rank.ID()]), options)
	})
	if err != nil {
		return err
	}
	for _, id := range t.here {
		for line := range strings.Lines(printed[id].String()) {
			if r.JSON {
				c.printf("{\"rank\":%d,\"result\":%s}\n", id, strings.TrimSpace(line))
			} else {
				c.printf("rank %d: %s", id, line)
			}
		}
	}
	return nil
}

// onRank returns the command with a rank's own file names. An output that all would share is left to rank 0.
func (r *runCommand) onRank(id int) *runCommand {
	own := *r
	own.Model, own.Inputs, own.Output, own.Images = forRank(r.Model, id), forRank(r.Inputs, id), forRank(r.Output, id), nil
	for _, image := range r.Images {
		own.Images = append(own.Images, forRank(image, id))
	}
	if id > 0 && own.Output == r.Output {
		own.Output = ""
	}
	return &own
}

// onRank returns a rank's console. Progress and notes are much the same on all, so only those of rank 0 are shown.
func (c *console) onRank(ctx context.Context, rank core.Rank, out io.Writer) *console {
	if rank.ID() > 0 {
		return &console{ctx: ctx, out: out, log: io.Discard}
	}
	return &console{ctx: ctx, out: out, log: c.log}
}
