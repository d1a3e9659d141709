package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
)

const (
	tableID = 1
	// reportEvery is the number of steps between two reports, and two checkpoints.
	reportEvery = 100
)

// training says what every rank does.
type training struct {
	steps      int
	free       bool
	checkpoint string
	out        io.Writer
}

// run is the work of one rank, on any transport.
func (t training) run(ctx context.Context, rank core.Rank) error {
	model, err := network()
	if err != nil {
		return err
	}
	hosted, report := map[int]*table.Table{}, func() error { return nil }
	if rank.ID() == 0 {
		if hosted[tableID], err = t.openTable(model); err != nil {
			return err
		}
		report = func() error { return t.report(ctx, model, hosted[tableID]) }
	}
	err = table.Serve(ctx, rank, hosted, func(client *table.Client) error { return t.work(ctx, model, rank, client, report) })
	if err != nil {
		return err
	}
	return report()
}

func (t training) openTable(model *core.Model) (*table.Table, error) {
	var optimizer table.Optimizer = table.SGD{Rate: 4}
	if t.free {
		optimizer = table.Adam{Rate: 0.002}
	}
	weights, err := table.Dense(model.Params, optimizer)
	if err != nil || t.checkpoint == "" {
		return weights, err
	}
	if err := weights.Resume(t.checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return weights, nil
}

func (t training) work(ctx context.Context, model *core.Model, rank core.Rank, client *table.Client, report func() error) error {
	backward, err := pushingGradients(model)
	if err != nil {
		return err
	}
	session, err := core.NewSession(backward, core.Options{Tables: client, Mutable: parameters(model), Threads: 1})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	inputs := share(rank.ID(), rank.Size())
	// With this weight, the workers' gradients add up to that of the loss on all points.
	inputs["cotangent.0"] = tensor.Scalar(float32(inputs["target"].Len()) / points)
	for step := range t.steps {
		if step%reportEvery == 0 {
			if err := report(); err != nil {
				return err
			}
		}
		if err := t.step(ctx, client, session, inputs); err != nil {
			return err
		}
	}
	return nil
}

// step pulls the parameters and pushes their gradients. Unless the workers run free, all pull the same version.
func (t training) step(ctx context.Context, client *table.Client, session *core.Session, inputs arrays) error {
	pulled, err := client.Pull(ctx, tableID)
	if err != nil {
		return err
	}
	if err := session.SetParameters(pulled.Values); err != nil {
		return err
	}
	if err := t.wait(ctx, client); err != nil {
		return err
	}
	if _, err := session.Run(ctx, inputs); err != nil {
		return err
	}
	return t.wait(ctx, client)
}

func (t training) wait(ctx context.Context, client *table.Client) error {
	if t.free {
		return nil
	}
	return client.Sync(ctx)
}

// report saves the table, and prints its loss on all points.
func (t training) report(ctx context.Context, model *core.Model, weights *table.Table) error {
	now := weights.Snapshot()
	if t.checkpoint != "" {
		if err := weights.Save(t.checkpoint); err != nil {
			return err
		}
	}
	loss, err := lossOf(ctx, model, now.Values)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(t.out, "after %d pushes the loss is %.6f\n", now.Version, loss)
	return err
}
