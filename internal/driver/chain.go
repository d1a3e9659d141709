package driver

import (
	"fmt"
	"slices"
)

// Chain is convolutions of which each has the result of the one before as its X. Nothing else reads those
// results, so they have no memory of their own. Only a [Chainer] is given chains.
type Chain struct{ Convs []*Conv }

// MaxChain is the most convolutions in a [Chain].
const MaxChain = 16

// Chainer is a [Backend] that gains by running some convolutions together.
type Chainer interface {
	// ChainLength returns how many of the first of the convolutions, which could all form a chain, should form one.
	ChainLength(convs []*Conv, constants Constants) int
}

// Buffers implements [Step].
func (s *Chain) Buffers() (reads, writes []Buffer) {
	for _, conv := range s.Convs {
		passed := writes
		var operands []Buffer
		operands, writes = conv.Buffers()
		reads = append(reads, slices.DeleteFunc(operands, func(b Buffer) bool { return slices.Contains(passed, b) })...)
	}
	return reads, writes
}

// Describe implements [Step].
func (s *Chain) Describe() string {
	first, last := s.Convs[0], s.Convs[len(s.Convs)-1]
	return fmt.Sprintf("chain of %d convs, %vx%d to %vx%d", len(s.Convs), first.Input, first.InChannels, last.Output, last.OutChannels)
}

// FLOPs implements [Step].
func (s *Chain) FLOPs() (sum int64) {
	for _, conv := range s.Convs {
		sum += conv.FLOPs()
	}
	return sum
}
