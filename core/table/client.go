package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/ranks"
)

// Client reaches the tables of all ranks, for as long as [Serve] runs. It is what core.Options.Tables takes.
// It is safe for concurrent use, but for Sync. A table handles one rank's calls in the order in which they were made.
type Client struct {
	transport *ranks.Rank
	tables    map[int]remote
	hosts     []*link
	closed    atomic.Bool
}

// remote is a table as its clients see it.
type remote struct {
	layout
	host *link
}

var errClosed = errors.New("the tables are no longer served")

// Push sends gradients to a dense table, by the names of their parameters; those that are not named stay as they are.
// It does not wait for them to be applied, unless several earlier pushes still are not. After an error nothing is sent.
func (c *Client) Push(ctx context.Context, table int, gradients map[string]*tensor.Tensor) error {
	return c.with(table, "push to", func(t remote) error {
		parts, values, err := t.denseParts(gradients)
		if err != nil {
			return err
		}
		return t.host.post(ctx, message{kind: push, table: table, parts: parts}.encode(values...))
	})
}

// PushRows is like [Client.Push] for a sparse table. Gradients is a matrix with a row for each of rows.
func (c *Client) PushRows(ctx context.Context, table int, rows []int, gradients *tensor.Tensor) error {
	return c.with(table, "push to", func(t remote) error {
		parts, values, err := t.sparseParts(rows, gradients)
		if err != nil {
			return err
		}
		return t.host.post(ctx, message{kind: push, table: table, parts: parts}.encode(values...))
	})
}

// Pull returns all of a table's parameters. They have taken every earlier push from this rank.
func (c *Client) Pull(ctx context.Context, table int) (snapshot Snapshot, err error) {
	err = c.with(table, "pull from", func(t remote) error {
		values, version, err := t.read(ctx, table, t.allParts())
		if err == nil {
			snapshot = t.snapshot(values, version)
		}
		return err
	})
	return snapshot, err
}

// PullRows is like [Client.Pull] for some rows of a sparse table, which it returns as a matrix.
func (c *Client) PullRows(ctx context.Context, table int, rows []int) (matrix *tensor.Tensor, err error) {
	err = c.with(table, "pull from", func(t remote) error {
		if err := t.checkRows(rows); err != nil {
			return err
		}
		values, _, err := t.read(ctx, table, rows)
		if err == nil {
			matrix, err = tensor.New(values, len(rows), t.Shapes[0][1])
		}
		return err
	})
	return matrix, err
}

// Flush returns nil when every earlier push from this rank has been applied, each exactly once.
func (c *Client) Flush(ctx context.Context) error {
	if c.closed.Load() {
		return errClosed
	}
	for _, host := range c.hosts {
		if err := host.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Sync is a flush of all ranks: each calls it, and it returns when the earlier pushes of all have been applied.
// An error ends the job on every rank.
func (c *Client) Sync(ctx context.Context) error {
	err := c.settle(ctx, "Sync")
	if err != nil {
		c.transport.Fail(err)
	}
	return err
}

func (c *Client) settle(ctx context.Context, point string) error {
	if err := c.Flush(ctx); err != nil {
		return err
	}
	return c.transport.Barrier(ctx, point)
}

// with finds a table for a call, and names both in its error.
func (c *Client) with(table int, verb string, call func(remote) error) (err error) {
	switch t, known := c.tables[table]; {
	case c.closed.Load():
		err = errClosed
	case !known:
		err = fmt.Errorf("no rank has it; the tables are %v", slices.Sorted(maps.Keys(c.tables)))
	default:
		err = call(t)
	}
	if err != nil {
		return fmt.Errorf("cannot %s table %d: %w", verb, table, err)
	}
	return nil
}

// read returns the values of some parts, which are the caller's own since a reply goes to one rank, and their version.
func (t remote) read(ctx context.Context, table int, parts []int) ([]float32, int64, error) {
	data, err := t.host.ask(ctx, message{kind: pull, table: table, parts: parts}.encode())
	if err != nil {
		return nil, 0, err
	}
	reply, values := decode(data)
	return values, reply.version, nil
}
