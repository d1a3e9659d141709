package table

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pir/pir/internal/driver"
)

// attendance is what a rank brings to a meeting.
type attendance struct {
	Point  string
	Tables map[int]layout `json:",omitempty"`
}

// meet waits until every rank has come to the same point, and returns what each has brought.
func meet(ctx context.Context, transport driver.Transport, own attendance) (all []attendance, err error) {
	const chair = 0
	if transport.Rank() == chair {
		return presideOver(ctx, transport, own)
	}
	if err := sendJSON(transport, chair, own); err != nil {
		return nil, err
	}
	err = receiveJSON(ctx, transport, chair, &all)
	return all, err
}

func presideOver(ctx context.Context, transport driver.Transport, own attendance) ([]attendance, error) {
	all := append([]attendance{own}, make([]attendance, transport.Size()-1)...)
	for rank := 1; rank < len(all); rank++ {
		if err := receiveJSON(ctx, transport, rank, &all[rank]); err != nil {
			return nil, err
		}
		if all[rank].Point != own.Point {
			return nil, fmt.Errorf("the ranks disagree: rank 0 is at %s, and rank %d at %s", own.Point, rank, all[rank].Point)
		}
	}
	minutes, err := json.Marshal(all)
	for rank := 1; rank < len(all) && err == nil; rank++ {
		err = transport.Send(rank, meetings, minutes)
	}
	return all, err
}

func sendJSON(transport driver.Transport, to int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return transport.Send(to, meetings, data)
}

func receiveJSON(ctx context.Context, transport driver.Transport, from int, value any) error {
	received, err := transport.Receive(ctx, from, meetings)
	if err != nil {
		return err
	}
	return json.Unmarshal(received.Data, value)
}
