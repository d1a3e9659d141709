package engine

import (
	"context"
	"errors"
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
	if err := e.stage(in, out); err != nil {
		return err
	}
	for _, t := range in {
		copy(t.staged(), t.memory)
	}
	err := errors.Join(e.staging.Flush(), e.copiesIn.Record(func() {
		for _, t := range in {
			e.copiesIn.Copy(t.own, t.other)
		}
	}), e.copiesOut.Record(func() {
		for _, t := range out {
			e.copiesOut.Copy(t.other, t.own)
		}
	}))
	if err != nil {
		return err
	}
	if err := e.device.Run(ctx, slices.Concat([]*vk.Commands{e.copiesIn}, commands, []*vk.Commands{e.copiesOut})...); err != nil {
		return err
	}
	if err := e.staging.Invalidate(); err != nil {
		return err
	}
	for _, t := range out {
		copy(t.memory, t.staged())
	}
	return nil
}

// stage gives a part of the staging buffer to each transfer that has no remote.
func (e *Engine) stage(lists ...[]transfer) error {
	var space layout
	var staged []*vk.Range
	for _, transfers := range lists {
		for i := range transfers {
			if t := &transfers[i]; t.other.Buffer == nil {
				t.other = within(nil, space.take(t.own.Size))
				staged = append(staged, &t.other)
			}
		}
	}
	err := e.grow(&e.staging, max(space.end, driver.BatchAlignment), true)
	for _, r := range staged {
		r.Buffer = e.staging
	}
	return err
}

// staged returns the transfer's part of the staging buffer, if it has one.
func (t transfer) staged() []byte {
	if t.other.Buffer.Bytes == nil {
		return nil
	}
	return t.other.Buffer.Bytes[t.other.Offset:][:t.other.Size]
}
