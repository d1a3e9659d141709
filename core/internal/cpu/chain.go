package cpu

import (
	"slices"

	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

const (
	// chainedFloats is the least result that is worth keeping out of memory, since smaller ones stay in the cache.
	chainedFloats = 128 << 10
	// chainFloats is the most weights that a chain may go through for each row.
	chainFloats = 32 << 10
	// narrowestChained is the fewest pixels in a row that repay the calls to make it.
	narrowestChained = 24
)

// ChainLength implements [driver.Chainer].
func (d *Backend) ChainLength(convs []*driver.Conv, constants driver.Constants) int {
	b, weights := &builder{Backend: d, constants: constants}, 0
	for i, s := range convs {
		weights += s.InChannels / s.Groups * s.OutChannels * s.Size.Len()
		if weights > chainFloats || !b.chainable(s) {
			return i
		}
		if i > 0 && (!follows(s, convs[i-1]) || s.Batch*s.Input.Len()*s.InChannels < chainedFloats || d.repeatsTooMuch(convs[:i+1])) {
			return i
		}
	}
	return len(convs)
}

func (b *builder) chainable(s *driver.Conv) bool {
	return s.DType == tensor.Float32 && flat(s) && s.Output[2] >= narrowestChained && (!s.Transposed || expands(s)) &&
		slices.Contains([]method{directMethod, pointwiseMethod, depthwiseMethod, expandMethod}, b.method(s))
}

// follows reports whether a convolution sees its input in the shape that another one wrote.
func follows(s, before *driver.Conv) bool {
	return s.Batch == before.Batch && s.Input == before.Output && s.InChannels == before.OutChannels
}

// stripsOf returns the number of strips that each image of a chain's output is cut into.
func (d *Backend) stripsOf(last *driver.Conv) int {
	if d.threads == 1 {
		return 1
	}
	// With two for each thread, one that starts late delays the others less.
	return min(last.Output[1], ceilDiv(2*d.threads, last.Batch))
}

// repeatsTooMuch reports whether strips overlap by more than a chain can win back.
func (d *Backend) repeatsTooMuch(convs []*driver.Conv) bool {
	const tolerated = 1.04
	last := convs[len(convs)-1]
	strips, once, repeated := d.stripsOf(last), 0.0, 0.0
	// Two strips both make the rows that lie around the cut between them.
	first, end := last.Output[1]/2, last.Output[1]/2
	for _, s := range slices.Backward(convs) {
		once += float64(s.FLOPs())
		repeated += float64(s.FLOPs()) * float64((strips-1)*max(0, end-first)) / float64(s.Output[1])
		first, end = inputRows(s, first, end)
	}
	return once+repeated > tolerated*once
}

// A link is one convolution of a chain. Unless it is the first, its input is a ring in the thread's scratch.
type link struct {
	*driver.Conv
	producer             rowProducer
	ringOffset, ringRows int
}

// A strip is one thread's work on a chain: some rows of one image of the output.
type strip struct {
	links   []link
	frame   *driver.Frame
	scratch []byte
	rings   []float32
	image   int
	// next has the row of the image that each link will make next.
	next [driver.MaxChain]int
}

func (d *Backend) prepareChain(s *driver.Chain, constants driver.Constants) driver.Task {
	b, links := &builder{Backend: d, constants: constants}, make([]link, len(s.Convs))
	rings, scratch := 0, 0
	for i, conv := range s.Convs {
		links[i] = link{Conv: conv, producer: b.rowProducer(conv), ringOffset: rings, ringRows: windowRows(conv)}
		scratch = max(scratch, links[i].producer.scratch)
		if i > 0 {
			rings += wholeLines(links[i].ringRows * conv.Input[2] * conv.InChannels)
		}
	}
	last := s.Convs[len(s.Convs)-1]
	strips, height := d.stripsOf(last), last.Output[1]
	b.addStage(rings*floatSize+scratch, stage{last.Batch * strips, func(frame *driver.Frame, scratch []byte, part int) {
		work := strip{links: links, frame: frame, scratch: scratch[rings*floatSize:], rings: elements[float32](scratch), image: part / strips}
		first, end := part%strips*height/strips, (part%strips+1)*height/strips
		for row := first; row < end && parallel.Checkpoint(frame.Context) == nil; row++ {
			work.make(len(links)-1, row)
		}
	}})
	return b.task()
}

// make has a link make a row, after the links before it have made the rows that it still lacks.
func (s *strip) make(i, row int) {
	l := &s.links[i]
	if i > 0 {
		from, to := inputRows(l.Conv, row, row+1)
		for needed := max(from, s.next[i-1]); needed < to; needed++ {
			s.make(i-1, needed)
		}
	}
	number := s.image*l.Output[1] + row
	l.producer.make(s.frame, s.scratch, s.featureMap(i), number, s.featureMap(i+1).row(number))
	s.next[i] = row + 1
}

// featureMap returns the input of a link, or after the last one the output.
func (s *strip) featureMap(i int) featureMap {
	switch i {
	case 0:
		return inputMap(s.frame, s.links[0].Conv)
	case len(s.links):
		return outputMap(s.frame, s.links[i-1].Conv)
	}
	l := &s.links[i]
	return featureMap{s.rings[l.ringOffset:], l.ringRows, l.Input[2] * l.InChannels}
}
