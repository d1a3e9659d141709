//go:build js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
)

// maxRanks bounds a cluster, whose ranks share one thread and one memory.
const maxRanks = 64

// cluster runs a model on several ranks. Each run is a job of its own, so that a failed one leaves it whole.
type cluster struct {
	resident
	model   *core.Model
	options clusterOptions
	tables  map[int]*table.Table
}

type clusterOptions struct {
	sessionOptions
	Ranks  int
	Rings  map[int][]int
	Tables []tableOptions
}

type tableOptions struct {
	ID           int
	Optimizer    string
	LearningRate float64
	Values       feeds
	Sparse       bool
}

func (m *model) distribute(options clusterOptions) (*cluster, error) {
	if options.Ranks < 1 || options.Ranks > maxRanks {
		return nil, fmt.Errorf("%w: the number of ranks is %d, want 1 to %d", core.ErrInput, options.Ranks, maxRanks)
	}
	c := &cluster{model: m.Clone(), options: options, tables: map[int]*table.Table{}}
	for _, wanted := range options.Tables {
		made, err := wanted.newTable()
		if c.tables[wanted.ID] != nil {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return nil, fmt.Errorf("%w: table %d: %w", core.ErrInput, wanted.ID, err)
		}
		c.tables[wanted.ID] = made
	}
	if len(options.Fetch) > 0 {
		c.options.Fetch = nil
		return c, c.model.Cut(nil, options.Fetch)
	}
	return c, nil
}

func (o tableOptions) newTable() (*table.Table, error) {
	var optimizer table.Optimizer
	switch o.Optimizer {
	case "", "sgd":
		optimizer = table.SGD{Rate: o.LearningRate}
	case "adam":
		optimizer = table.Adam{Rate: o.LearningRate}
	default:
		return nil, fmt.Errorf("the optimizer is %q, want sgd or adam", o.Optimizer)
	}
	if !o.Sparse {
		return table.Dense(o.Values, optimizer)
	}
	names := slices.Collect(maps.Keys(o.Values))
	if len(names) != 1 {
		return nil, fmt.Errorf("it has %d values, and a sparse table has one", len(names))
	}
	return table.Sparse(names[0], o.Values[names[0]], optimizer)
}

func (c *cluster) inputs() []core.Port { return c.model.Inputs() }

func (c *cluster) outputs() []core.Port { return c.model.Outputs() }

func (c *cluster) pull(id int) (feeds, error) {
	if c.tables[id] == nil {
		return nil, fmt.Errorf("%w: there is no table %d", core.ErrInput, id)
	}
	return c.tables[id].Snapshot().Values, nil
}

func (c *cluster) run(inputs []feeds, options runOptions) ([][]*tensor.Tensor, error) {
	if len(inputs) != c.options.Ranks {
		return nil, fmt.Errorf("%w: there are feeds for %d ranks, want %d", core.ErrInput, len(inputs), c.options.Ranks)
	}
	c.pullParameters()
	ctx, cancel := options.context()
	defer cancel()
	outputs := make([][]*tensor.Tensor, len(inputs))
	err := c.withTables(ctx, func(tables core.Tables) error {
		return core.RunRanks(ctx, len(inputs), func(ctx context.Context, rank core.Rank) error {
			options := c.options.core()
			options.Rank, options.Rings, options.Tables = rank, c.options.Rings, tables
			session, err := core.NewSession(c.model, options)
			if err == nil {
				outputs[rank.ID()], err = session.Run(ctx, inputs[rank.ID()])
			}
			return err
		})
	})
	return outputs, err
}

// pullParameters gives the model's parameters the values that the tables have under their names.
func (c *cluster) pullParameters() {
	for _, t := range c.tables {
		maps.Copy(c.model.Params, t.Snapshot().Values)
	}
}

// withTables serves the tables from a job of their own. A rank that is done can then return, which tells any
// that still waits for it that it waits in vain.
func (c *cluster) withTables(ctx context.Context, work func(core.Tables) error) error {
	if len(c.tables) == 0 {
		return work(nil)
	}
	var failure error // as it is, without the number of the tables' rank
	err := core.RunRanks(ctx, 1, func(ctx context.Context, host core.Rank) error {
		return table.Serve(ctx, host, c.tables, func(client *table.Client) error {
			failure = work(client)
			return nil
		})
	})
	return cmp.Or(failure, err)
}
