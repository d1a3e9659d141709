// Package transporttest is the one test suite of every transport: its messages and collectives, the ops on them,
// and what happens when ranks disagree or fail. Every process of a job runs all of it.
package transporttest

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks"
)

// Launcher runs a job, as [core.RunRanks] does.
type Launcher func(ctx context.Context, main func(context.Context, core.Rank) error) error

type suite struct {
	launch Launcher
	size   int
}

// Run tests the transport of a launcher whose jobs have size ranks, at least two.
func Run(t *testing.T, size int, launch Launcher) {
	s := suite{launch, size}
	t.Run("messages keep their order", s.messagesKeepTheirOrder)
	t.Run("messages pass beside collectives", s.messagesPassBesideCollectives)
	t.Run("a receive can end empty", s.receiveCanEndEmpty)
	t.Run("reductions", s.reductions)
	t.Run("movers", s.movers)
	t.Run("exchanges", s.exchanges)
	t.Run("a circle is reported", s.circle)
	t.Run("sends", s.sends)
	t.Run("a sender cannot run far ahead", s.senderWaits)
	t.Run("rings", s.rings)
	t.Run("overlap", s.overlap)
	t.Run("overlap that is abandoned", s.abandoned)
	t.Run("order", s.order)
	t.Run("disagreements", s.disagreements)
	t.Run("refusals", s.refusals)
	t.Run("failures", s.failures)
}

// rank is what a test works with on one rank.
type rank struct {
	*ranks.Rank
	ctx context.Context
}

func (s suite) job(t *testing.T, main func(r rank) error) error {
	return s.launch(t.Context(), func(ctx context.Context, r core.Rank) error { return main(rank{ranks.Of(r), ctx}) })
}

func (s suite) succeed(t *testing.T, main func(r rank) error) {
	t.Helper()
	require.NoError(t, s.job(t, main))
}

func (r rank) next() int { return (r.ID() + 1) % r.Size() }

func (r rank) previous() int { return (r.ID() + r.Size() - 1) % r.Size() }

// Channels that the ops leave free.
const (
	first  driver.Channel = 1
	second driver.Channel = 1<<32 - 1
)

func (s suite) messagesKeepTheirOrder(t *testing.T) {
	sizes := []int{3, 0, 300_000, 1, 70_000}
	body := func(from, i int) []byte { return bytes.Repeat([]byte{byte(from), byte(i), 7}, sizes[i]) }
	s.succeed(t, func(r rank) error {
		for to := range r.Size() {
			for i := range sizes {
				assert.NoError(t, r.Send(to, first, body(r.ID(), i)))
			}
			assert.NoError(t, r.Send(to, second, []byte("last")))
		}
		last, err := r.Receive(r.ctx, r.next(), second)
		assert.Equal(t, driver.Message{From: r.next(), Data: []byte("last")}, last)
		seen := make([]int, r.Size())
		for n := 0; err == nil && n < r.Size()*len(sizes); n++ {
			var m driver.Message
			m, err = r.Receive(r.ctx, driver.AnyRank, first)
			assert.True(t, bytes.Equal(body(m.From, seen[m.From]), m.Data), "message %d from rank %d", seen[m.From], m.From)
			seen[m.From]++
		}
		return err
	})
}

func (s suite) messagesPassBesideCollectives(t *testing.T) {
	const rounds = 20
	s.succeed(t, func(r rank) error {
		passed := make(chan error)
		go func() {
			var err error
			for i := 0; i < rounds && err == nil; i++ {
				var m driver.Message
				assert.NoError(t, r.Send(r.next(), first, []byte{byte(i)}))
				m, err = r.Receive(r.ctx, r.previous(), first)
				assert.Equal(t, []byte{byte(i)}, m.Data)
			}
			passed <- err
		}()
		for range rounds {
			r.expect(t, floats(r.Size()), floats(1), "all_reduce")
		}
		return <-passed
	})
}

func (s suite) receiveCanEndEmpty(t *testing.T) {
	s.succeed(t, func(r rank) error {
		if r.ID() > 0 {
			_, err := r.Receive(r.ctx, 0, first)
			assert.NoError(t, r.Send(0, first, []byte("late")))
			return err
		}
		ctx, cancel := context.WithCancel(r.ctx)
		go cancel()
		_, err := r.Receive(ctx, driver.AnyRank, first)
		assert.ErrorIs(t, err, context.Canceled)
		for to := 1; to < r.Size(); to++ {
			assert.NoError(t, r.Send(to, first, nil))
		}
		m, err := r.Receive(r.ctx, 1, first)
		assert.Equal(t, "late", string(m.Data))
		_, after := r.Receive(r.ctx, 1, first)
		assert.ErrorIs(t, after, ranks.ErrEnded)
		assert.ErrorContains(t, r.Send(r.Size(), first, nil), fmt.Sprint("there is no rank ", r.Size()))
		return err
	})
}
