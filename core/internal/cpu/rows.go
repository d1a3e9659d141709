package cpu

import "github.com/pir/pir/internal/driver"

// A featureMap holds the rows of a batch of images, which are numbered right through the batch.
// If it has room for fewer than all, it holds the latest, as a ring.
type featureMap struct {
	data          []float32
	rows, rowSize int
}

func inputMap(frame *driver.Frame, s *driver.Conv) featureMap {
	return featureMap{buffer[float32](frame, s.X), s.Batch * s.Input[0] * s.Input[1], s.Input[2] * s.InChannels}
}

func outputMap(frame *driver.Frame, s *driver.Conv) featureMap {
	return featureMap{buffer[float32](frame, s.Out), s.Batch * s.Output[0] * s.Output[1], s.Output[2] * s.OutChannels}
}

func (s featureMap) offset(row int) int { return row % s.rows * s.rowSize }

func (s featureMap) row(row int) []float32 { return s.data[s.offset(row):][:s.rowSize] }

// inputRows returns the rows of an image that some rows of its output are made from.
func inputRows(s *driver.Conv, first, end int) (from, to int) {
	if s.Transposed {
		return first / s.Size[1], ceilDiv(end, s.Size[1])
	}
	from, to = first*s.Stride[1]-s.Pad[1], (end-1)*s.Stride[1]-s.Pad[1]+(s.Size[1]-1)*s.Dilation[1]+1
	return min(max(from, 0), s.Input[1]), min(max(to, 0), s.Input[1])
}

// windowRows returns the most rows of an image that one row of its output is made from.
func windowRows(s *driver.Conv) int {
	if s.Transposed {
		return 1
	}
	return min(s.Input[1], (s.Size[1]-1)*s.Dilation[1]+1)
}

// A rowProducer runs a convolution one row of its output at a time. It needs some bytes of scratch.
type rowProducer struct {
	scratch int
	make    func(frame *driver.Frame, scratch []byte, in featureMap, row int, out []float32)
}

// byRows adds the stage that makes each row of a convolution.
func (b *builder) byRows(s *driver.Conv, producer rowProducer) {
	rows := s.Batch * s.Output[0] * s.Output[1]
	run := ceilDiv(leastWork, int(s.FLOPs()/2)/rows)
	b.addStage(producer.scratch, stage{ceilDiv(rows, run), func(frame *driver.Frame, scratch []byte, part int) {
		for row := part * run; row < min(rows, (part+1)*run); row++ {
			producer.make(frame, scratch, inputMap(frame, s), row, outputMap(frame, s).row(row))
		}
	}})
}
