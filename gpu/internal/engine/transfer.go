package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// transfer is a copy between a range of the device's own memory and an operand.
type transfer struct {
	own vk.Range
	// other is a remote's buffer, or else becomes a part of the staging buffer, which passes memory on.
	other  vk.Range
	memory []byte
}

// submit runs the copies in, the commands and the copies out.
func (e *Engine) submit(ctx context.Context, in, out []transfer, commands ...*vk.Commands) error {
	receipt := []transfer{{own: vk.Range{Size: 4}}}
	if err := e.stage(in, out, receipt); err != nil {
		return err
	}
	clear(receipt[0].staged())
	for _, t := range in {
		copy(t.staged(), t.memory)
	}
	err := errors.Join(e.staging.each((*vk.Buffer).Flush), e.copiesIn.Record(func() {
		for _, t := range in {
			e.copiesIn.Copy(t.own, t.other)
		}
	}), e.copiesOut.Record(func() {
		for _, t := range out {
			e.copiesOut.Copy(t.other, t.own)
		}
		e.copiesOut.Barrier()
		e.copiesOut.Fill(receipt[0].other, -1)
	}))
	if err != nil {
		return err
	}
	if err := e.device.Run(ctx, slices.Concat([]*vk.Commands{e.copiesIn}, commands, []*vk.Commands{e.copiesOut})...); err != nil {
		return err
	}
	if err := e.staging.each((*vk.Buffer).Invalidate); err != nil {
		return err
	}
	if receipt[0].staged()[0] == 0 { // Vulkan lets a wait on a lost device succeed
		return fmt.Errorf("a submit did not run to its end: %w", vk.ErrLost)
	}
	for _, t := range out {
		copy(t.memory, t.staged())
	}
	return nil
}

// stage gives a part of the staging buffer to each transfer that has no remote.
func (e *Engine) stage(lists ...[]transfer) error {
	var space layout
	places := map[*vk.Range]driver.Place{}
	for _, transfers := range lists {
		for i := range transfers {
			if t := &transfers[i]; t.other.Buffer == nil {
				places[&t.other] = space.take(t.own.Size)
			}
		}
	}
	spots, pieces := split(places, e.maxPiece)
	if err := e.grow(&e.staging, pieces); err != nil {
		return err
	}
	for r, s := range spots {
		*r = e.staging.at(s)
	}
	return nil
}

// staged returns the transfer's part of the staging buffer, if it has one.
func (t transfer) staged() []byte {
	if t.other.Buffer.Bytes == nil {
		return nil
	}
	return t.other.Buffer.Bytes[t.other.Offset:][:t.other.Size]
}
