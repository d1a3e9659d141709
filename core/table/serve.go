package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
)

// serving holds the transports that are in a call of Serve: a second one would take the messages of the first.
var serving sync.Map

// Serve calls work with a client for the tables of all ranks, and meanwhile answers for those that live on this one,
// which hosted gives by table_id. Every rank calls it, also those that host none.
//
// It returns nil when work has done so on every rank and all pushes are applied. An error ends the job on every rank.
func Serve(ctx context.Context, rank core.Rank, hosted map[int]*Table, work func(*Client) error) error {
	if rank == nil {
		return errors.New("tables need a rank: core.RunRanks gives one, also for a job of one")
	}
	transport := ranks.Of(rank)
	if _, busy := serving.LoadOrStore(transport, true); busy {
		return errors.New("this rank serves tables already")
	}
	defer serving.Delete(transport)
	err := serve(ctx, transport, maps.Clone(hosted), work)
	if err != nil {
		transport.Fail(err)
	}
	return err
}

func serve(ctx context.Context, transport *ranks.Rank, hosted map[int]*Table, work func(*Client) error) error {
	client, err := connect(ctx, transport, hosted)
	if err != nil {
		return err
	}
	defer client.closed.Store(true)
	var server sync.WaitGroup
	defer server.Wait()
	open, stop := context.WithCancel(ctx)
	defer stop()
	server.Go(func() {
		if err := answer(open, transport, hosted); open.Err() == nil {
			transport.Fail(err)
		}
	})
	if err := work(client); err != nil {
		return err
	}
	return client.settle(ctx, "the end of Serve")
}

// answer handles requests, in the order of their arrival, until it fails.
func answer(ctx context.Context, transport driver.Transport, hosted map[int]*Table) error {
	for {
		received, err := transport.Receive(ctx, driver.AnyRank, requests)
		if err != nil {
			return err
		}
		request, gradients := decode(received.Data)
		var reply message
		var values []float32
		if t := hosted[request.table]; request.kind == push {
			t.apply(request.parts, gradients)
		} else {
			values, reply.version = t.read(request.parts)
		}
		if err := transport.Send(received.From, replies, reply.encode(values)); err != nil {
			return err
		}
	}
}

// connect tells every rank which tables live on which.
func connect(ctx context.Context, transport *ranks.Rank, hosted map[int]*Table) (*Client, error) {
	own := attendance{}
	for id, t := range hosted {
		if t == nil || t.optimizer == nil {
			return nil, fmt.Errorf("table %d is neither from Dense nor from Sparse", id)
		}
		own[id] = t.layout
	}
	if err := transport.Barrier(ctx, "the start of Serve"); err != nil {
		return nil, err
	}
	all, err := meet(ctx, transport, own)
	if err != nil {
		return nil, err
	}
	c := &Client{transport: transport, tables: map[int]remote{}}
	for rank, attendee := range all {
		if len(attendee) == 0 {
			continue
		}
		host := newLink(transport, rank)
		c.hosts = append(c.hosts, host)
		for _, id := range slices.Sorted(maps.Keys(attendee)) {
			if twin, taken := c.tables[id]; taken {
				return nil, fmt.Errorf("table %d lives on rank %d and on rank %d, want one", id, twin.host.rank, rank)
			}
			c.tables[id] = remote{attendee[id], host}
		}
	}
	return c, nil
}
