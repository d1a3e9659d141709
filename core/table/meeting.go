package table

import (
	"context"

	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks/compact"
)

// attendance is what a rank brings to a meeting: the layouts of the tables that it hosts, by table_id.
type attendance map[int]layout

// meet returns what every rank has brought.
func meet(ctx context.Context, transport driver.Transport, own attendance) (all []attendance, err error) {
	const chair = 0
	if transport.Rank() == chair {
		return presideOver(ctx, transport, own)
	}
	if err := transport.Send(chair, meetings, compact.Marshal(own)); err != nil {
		return nil, err
	}
	err = receiveValue(ctx, transport, chair, &all)
	return all, err
}

func presideOver(ctx context.Context, transport driver.Transport, own attendance) ([]attendance, error) {
	all := append([]attendance{own}, make([]attendance, transport.Size()-1)...)
	for rank := 1; rank < len(all); rank++ {
		if err := receiveValue(ctx, transport, rank, &all[rank]); err != nil {
			return nil, err
		}
	}
	minutes := compact.Marshal(all)
	for rank := 1; rank < len(all); rank++ {
		if err := transport.Send(rank, meetings, minutes); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func receiveValue(ctx context.Context, transport driver.Transport, from int, value any) error {
	received, err := transport.Receive(ctx, from, meetings)
	if err != nil {
		return err
	}
	return compact.Unmarshal(received.Data, value)
}
