package cpu

import (
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

// A part of a correlation is a band of about this many pixels, in this many channels.
const (
	bandPixels   = 512
	bandChannels = 128
)

// A correlator cuts each image into bands of rows. Their sums go to the shared scratch, and a second stage adds those up.
type correlator[T kernel.Float] struct {
	*driver.Correlation
	loops *kernel.Loops[T]
	// An image has that many bands, and each gives size sums.
	bandRows, bands, size int
}

func correlationTask[T kernel.Float](d *Backend, s *driver.Correlation) (driver.Task, error) {
	c := &correlator[T]{Correlation: s, loops: kernel.LoopsOf[T](d.set), size: s.Size.Len() * s.Channels}
	// With at least a pixel for each tap, the sums of whole bands take no more memory than Y.
	c.bandRows = ceilDiv(max(bandPixels, s.Size.Len()), max(1, s.Output[2]))
	c.bands = ceilDiv(s.Output[1], c.bandRows)
	total, strips := s.Batch*c.bands, ceilDiv(s.Channels, bandChannels)
	sum := stage{total * strips, func(frame *driver.Frame, _ []byte, part int) {
		c.sumBand(frame, part/strips, part%strips*bandChannels)
	}}
	join := inParts(s.Size.Len(), max(1, total)*s.Channels, func(frame *driver.Frame, scratch []byte, first, end int) {
		for tap := first; tap < end; tap++ {
			out, sums := buffer[T](frame, s.Out)[tap*s.Channels:][:s.Channels], elements[T](frame.Scratch)[tap*s.Channels:]
			c.loops.Columns(driver.Sum, out, sums, total, c.size, elements[T](scratch))
		}
	})
	return d.newTask(max(1, total)*c.size*sizeOf[T](), kernel.ColumnScratch(total, s.Channels)*sizeOf[T](), sum, join), nil
}

// sumBand correlates some channels of a band, which is numbered through the whole batch.
func (c *correlator[T]) sumBand(frame *driver.Frame, band, channel int) {
	image, firstRow, channels := band/c.bands, band%c.bands*c.bandRows, min(bandChannels, c.Channels-channel)
	sums := elements[T](frame.Scratch)[band*c.size+channel:]
	for tap := range c.Size.Len() {
		clear(sums[tap*c.Channels:][:channels])
	}
	if c.Input.Len() == 0 || c.Output.Len() == 0 {
		return
	}
	x := buffer[T](frame, c.X)[image*c.Input.Len()*c.Channels+channel:]
	y := buffer[T](frame, c.Y)[image*c.Output.Len()*c.Channels+channel:]
	for row := firstRow; row < min(firstRow+c.bandRows, c.Output[1]); row++ {
		c.addRow(sums, x, y[row*c.Output[2]*c.Channels:], row*c.Stride[1]-c.Pad[1], channels)
	}
}

// addRow adds the products of a row of y, whose windows start at the row top of x. It takes a column of taps at a time.
func (c *correlator[T]) addRow(sums, x, y []T, top, channels int) {
	pairs := kernel.Pairs{
		Channels: channels, DstRow: c.Size[2] * c.Channels,
		XRow: c.Dilation[1] * c.Input[2] * c.Channels, XPixel: c.Stride[2] * c.Channels, YPixel: c.Channels,
	}
	firstTap, endTap := inside(top, c.Dilation[1], c.Size[1], c.Input[1])
	for column := range c.Size[2] {
		left := column*c.Dilation[2] - c.Pad[2]
		first, end := inside(left, c.Stride[2], c.Output[2], c.Input[2])
		for tap := firstTap; tap < endTap && first < end; tap += pairs.Rows {
			pairs.Rows, pairs.Pixels = min(endTap-tap, kernel.MostPairedRows), end-first
			pixel := (top+tap*c.Dilation[1])*c.Input[2] + left + first*c.Stride[2]
			// The forward pass wrote x long ago. Between them, the columns fetch the rows that the next row of y adds.
			pairs.Ahead = (pairs.Rows-1)*pairs.XRow + (1+column/c.Stride[2]%c.Stride[1])*c.Input[2]*c.Channels
			c.loops.Correlate(sums[tap*pairs.DstRow+column*c.Channels:], x[pixel*c.Channels:], y[first*c.Channels:], pairs)
		}
	}
}
