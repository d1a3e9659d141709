package driver

import (
	"cmp"
	"slices"
)

// An InputPart is some adjacent channels of a convolution's input, which are dense in a buffer of their own.
type InputPart struct {
	X               Buffer
	First, Channels int
}

// Joiner is a [Backend] that gains by reading some convolutions' inputs in parts.
type Joiner interface {
	// Joins reports whether it is to be given a convolution that has Parts.
	Joins(s *Conv, constants Constants) bool
}

// Joining returns the convolution that reads the sources of the copies which make its input.
// It returns nil unless those are a concat along the channels.
func (s *Conv) Joining(copies []*Copy) *Conv {
	joined, pixels := *s, s.Batch*s.Input.Len()
	if len(copies) < 2 || pixels == 0 {
		return nil
	}
	for _, c := range copies {
		channels := c.Shape.Len() / pixels
		if c.DType != s.DType || c.pitchFor(pixels, channels) != s.InChannels {
			return nil
		}
		joined.Parts = append(joined.Parts, InputPart{c.From.Buffer, c.To.Offset, channels})
	}
	slices.SortFunc(joined.Parts, func(a, b InputPart) int { return cmp.Compare(a.First, b.First) })
	end := 0
	for _, part := range joined.Parts {
		if part.First != end {
			return nil
		}
		end += part.Channels
	}
	if end != s.InChannels {
		return nil
	}
	joined.X = None
	return &joined
}
