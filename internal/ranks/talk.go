package ranks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/ranks/compact"
)

// A rank tells its partners of each op before it waits for them. Since it does one op at a time, a partner that
// waits in another op can never go on, and both learn of that from the other's note.

// note is a message on the ops' channel.
type note struct {
	Kind   noteKind
	Intent *Intent
}

type noteKind uint8

const (
	joining   noteKind = iota // its sender waits in a collective
	sending                   // the next message holds the data
	receiving                 // its sender waits for a send
)

// A send waits while the earlier ones that its peer has not asked for add up to more than sendWindow bytes.
// Each counts as at least leastSend.
const (
	sendWindow = 256 << 20
	leastSend  = 64 << 10
)

// peer is what a rank knows of another.
type peer struct {
	arrived []parcel // its sends that no op here has taken
	joined  *Intent  // the collective in which it waits for this rank
	wants   *Intent  // the receive in which it does

	unasked      []int // the sizes of this rank's sends that it has not asked for
	unaskedBytes int
}

type parcel struct {
	intent *Intent
	data   []byte
}

// Together waits until the intent's group has come with the same intent, and then does the collective, if there is one.
func (r *Rank) Together(ctx context.Context, intent *Intent, c *driver.Collective) error {
	return r.turn.Do(ctx, func() error {
		others := slices.DeleteFunc(slices.Clone(intent.Group), func(id int) bool { return id == r.ID() })
		if err := r.tell(note{joining, intent}, others...); err != nil {
			return err
		}
		for _, id := range others {
			if err := r.agree(ctx, id, intent); err != nil {
				return err
			}
		}
		if c == nil {
			return nil
		}
		return r.Collect(ctx, c)
	})
}

// Barrier waits until every rank of the job has come to the point of that name.
func (r *Rank) Barrier(ctx context.Context, point string) error {
	return r.Together(ctx, &Intent{Op: point, Group: r.Everyone()}, nil)
}

func (r *Rank) agree(ctx context.Context, id int, intent *Intent) error {
	p := &r.peers[id]
	if err := r.await(ctx, id, intent, func() bool { return p.joined != nil }); err != nil {
		return err
	}
	theirs := p.joined
	if p.joined = nil; theirs.Op != intent.Op {
		return disagreement("op", r.ID(), id, intent.Op, theirs.Op)
	}
	return intent.differ(r.ID(), id, theirs)
}

// Give sends data, which the caller must not change afterwards, to a rank that will call [Rank.Take].
func (r *Rank) Give(ctx context.Context, to int, intent *Intent, data []byte) error {
	return r.turn.Do(ctx, func() error {
		p := &r.peers[to]
		if err := r.await(ctx, to, intent, func() bool { return p.unaskedBytes <= sendWindow || to == r.ID() }); err != nil {
			return err
		}
		if p.wants == nil {
			size := max(len(data), leastSend)
			p.unasked, p.unaskedBytes = append(p.unasked, size), p.unaskedBytes+size
		}
		p.wants = nil
		return cmp.Or(r.tell(note{sending, intent}, to), r.Send(to, driver.OpChannel, data))
	})
}

// Take waits for what a rank gives next, and returns it with the giver's intent.
// That must be like this rank's, whose shape may have unknown dimensions or, with anyShape, counts for nothing.
func (r *Rank) Take(ctx context.Context, from int, intent Intent, anyShape bool) (theirs *Intent, data []byte, err error) {
	err = r.turn.Do(ctx, func() error {
		p := &r.peers[from]
		if err := r.tell(note{receiving, &intent}, from); err != nil {
			return err
		}
		if err := r.await(ctx, from, &intent, func() bool { return len(p.arrived) > 0 }); err != nil {
			return err
		}
		theirs, data = p.arrived[0].intent, p.arrived[0].data
		p.arrived[0], p.arrived = parcel{}, p.arrived[1:]
		if anyShape {
			intent.Shape = theirs.Shape
		}
		return intent.differ(r.ID(), from, theirs)
	})
	return theirs, data, err
}

// settle waits, when a rank's work is done, until all that it has sent is asked for.
func (r *Rank) settle(ctx context.Context) error {
	intent := &Intent{Op: "a send that is not received"}
	var owing []int
	for id, p := range r.peers {
		if len(p.unasked) > 0 {
			owing = append(owing, id)
		}
	}
	if err := r.tell(note{joining, intent}, owing...); err != nil {
		return err
	}
	for _, id := range owing {
		if err := r.await(ctx, id, intent, func() bool { return len(r.peers[id].unasked) == 0 }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rank) tell(n note, ids ...int) error {
	data := compact.Marshal(n)
	for _, id := range ids {
		if err := r.Send(id, driver.OpChannel, data); err != nil {
			return err
		}
	}
	return nil
}

// await reads a peer's notes until ready holds, or it is clear that it never will.
func (r *Rank) await(ctx context.Context, id int, intent *Intent, ready func() bool) error {
	for p := &r.peers[id]; !ready(); {
		if theirs := cmp.Or(p.joined, p.wants); theirs != nil {
			return disagreement("op", r.ID(), id, intent.Op, theirs.Op)
		}
		err := r.listen(ctx, id)
		if errors.Is(err, ErrEnded) && !errors.As(err, new(*Failure)) {
			return fmt.Errorf("%w on the op: rank %d has %s, and %w", ErrDisagree, r.ID(), intent.Op, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listen takes in a peer's next note.
func (r *Rank) listen(ctx context.Context, id int) error {
	message, err := r.Receive(ctx, id, driver.OpChannel)
	if err != nil {
		return err
	}
	var n note
	if err := compact.Unmarshal(message.Data, &n); err != nil {
		return err
	}
	switch p := &r.peers[id]; {
	case n.Kind == joining:
		p.joined = n.Intent
	case n.Kind == sending:
		if message, err = r.Receive(ctx, id, driver.OpChannel); err != nil {
			return err
		}
		p.arrived = append(p.arrived, parcel{n.Intent, message.Data})
	case len(p.unasked) > 0:
		p.unasked, p.unaskedBytes = p.unasked[1:], p.unaskedBytes-p.unasked[0]
	default:
		p.wants = n.Intent
	}
	return nil
}
