package driver

import (
	"context"

	"github.com/pir/pir/core/tensor"
)

// Transport joins one rank to the others of its job. It is safe for concurrent use, but for Collect.
// Once a rank has failed, every call on every rank fails with that rank's error.
type Transport interface {
	// Rank is this rank's number, from 0 to Size - 1.
	Rank() int
	Size() int
	// Send hands over a message, which the caller must not change afterwards. It does not wait for the receiver,
	// which may be this rank. The messages from one rank to another on one channel arrive in order.
	Send(to int, channel Channel, data []byte) error
	// Receive waits for the next message on a channel from a rank, or from AnyRank. It fails if that one rank has
	// ended and left no message. A cancelled call loses nothing.
	Receive(ctx context.Context, from int, channel Channel) (Message, error)
	// Collect does this rank's part of a collective. All in the group must make the same call, one at a time.
	Collect(ctx context.Context, c *Collective) error
	// Fail ends the job on every rank. Only the first cause counts.
	Fail(cause error)
}

// AnyRank is the sender for a receive that takes whoever comes first.
const AnyRank = -1

// Channel keeps one stream of messages apart from the others.
type Channel uint32

// OpChannel belongs to the distributed ops. The others are free.
const OpChannel Channel = 0

// Message is what a rank has sent. Its receiver must not change Data, which may have gone to other ranks too.
type Message struct {
	From int
	Data []byte
}

// Collective moves data within a group. In and Out do not overlap, and are aligned for DType.
type Collective struct {
	Pattern Pattern
	// Group lists ranks, this one among them. A member is known by its position.
	Group []int
	// Root is a position in the group.
	Root int
	// Combiner must be one that can combine DType: see [Combiner.Takes].
	Combiner Combiner
	DType    tensor.DType
	In, Out  []byte
}

// Pattern says who gets what in a [Collective].
type Pattern uint8

// The patterns. A share is one of as many equal parts as the group has members.
const (
	// AllReduce gives everyone the combination of every In, with the same bits.
	AllReduce Pattern = iota
	// ReduceToRoot gives it to the root alone, and leaves the others' Out as it is.
	ReduceToRoot
	// ReduceScatter gives each member its share of it.
	ReduceScatter
	// BroadcastRoot gives everyone the root's In. The others' In is not read.
	BroadcastRoot
	// ScatterRoot gives each member its share of the root's In. The others' In is not read.
	ScatterRoot
	// AllGather makes each member's In its share of everyone's Out.
	AllGather
)

// Combiner joins two elements of a collective.
type Combiner uint8

// The combiners, numbered as Paddle's reduce_type. Integers wrap. With a NaN, the maximum and minimum are either operand.
const (
	CombineSum Combiner = iota
	CombineMax
	CombineMin
	CombineProduct
)

// Takes reports whether a transport can combine elements of that type.
func (c Combiner) Takes(dtype tensor.DType) bool {
	ordered := c == CombineMax || c == CombineMin
	return tensor.Only(tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64).Has(dtype) || !ordered && tensor.Complexes.Has(dtype)
}
