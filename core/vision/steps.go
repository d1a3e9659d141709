package vision

import (
	"fmt"
	"image"
	"math"

	"github.com/pir/pir/core/vision/internal/raster"
)

// step changes a frame's size. Each rounds as its original in Paddle's toolkits does: Python rounds halves to even.
type step func(f *frame) error

// maxSide is the longest side that a file or an option may ask for.
const maxSide = 1 << 14

func checkSides(sides ...int) error {
	for _, side := range sides {
		if side < 1 || side > maxSide {
			return fmt.Errorf("a size is %d, want 1 to %d", side, maxSide)
		}
	}
	return nil
}

func stretch(width, height int, filter raster.Filter) step {
	return func(f *frame) error { return f.resize(float64(width), float64(height), filter) }
}

// resizeShort brings the short side to one length, unless that would take the long side past another.
func resizeShort(short, long int, filter raster.Filter) step {
	return func(f *frame) error {
		w, h := f.size()
		factor := min(float64(short)/min(w, h), float64(long)/max(w, h))
		return f.resize(math.RoundToEven(w*factor), math.RoundToEven(h*factor), filter)
	}
}

// scaleShort is PaddleDetection's resizeShort, whose factor stays exact.
func scaleShort(short, long int, filter raster.Filter) step {
	return func(f *frame) error {
		w, h := f.size()
		factor := float64(short) / min(w, h)
		if math.RoundToEven(factor*max(w, h)) > float64(long) {
			factor = float64(long) / max(w, h)
		}
		if err := checkSize(max(w*factor, 1), max(h*factor, 1)); err != nil {
			return err
		}
		f.show(f.pixels.Scale(factor, factor, filter))
		f.scaleX, f.scaleY = f.scaleX*factor, f.scaleY*factor
		return nil
	}
}

// limitLong brings the long side into a range.
func limitLong(least, most int) step {
	return func(f *frame) error {
		return resizeShort(math.MaxInt32, min(max(f.pixels.Width, f.pixels.Height, least), most), raster.Linear)(f)
	}
}

func cropCentre(width, height int) step {
	return func(f *frame) error {
		if f.pixels.Width < width || f.pixels.Height < height {
			return fmt.Errorf("an image of %dx%d cannot be cropped to %dx%d", f.pixels.Width, f.pixels.Height, width, height)
		}
		corner := image.Pt(f.pixels.Width-width, f.pixels.Height-height).Div(2)
		f.crop(image.Rect(0, 0, width, height).Add(corner))
		return nil
	}
}

// padWith adds pixels of a colour at the right and the bottom.
func padWith(width, height int, fill [raster.Channels]uint8) step {
	return func(f *frame) error {
		if err := f.pad(width, height); err != nil {
			return err
		}
		f.pixels = f.pixels.Window(image.Rectangle{Max: f.padded}, fill)
		return nil
	}
}

func padToStride(stride int) step {
	return func(f *frame) error { return f.pad(roundUp(f.padded.X, stride), roundUp(f.padded.Y, stride)) }
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// textStride divides the sides of a text detector's input.
const textStride = 32

// limitSides raises the short side to one length, then holds the long side to another.
func limitSides(least, most int) step {
	return func(f *frame) error {
		w, h := f.size()
		if short := min(w, h); short < float64(least) {
			w, h = math.Trunc(w*(float64(least)/short)), math.Trunc(h*(float64(least)/short))
		}
		if long := max(w, h); long > float64(most) {
			w, h = math.Trunc(w*(float64(most)/long)), math.Trunc(h*(float64(most)/long))
		}
		nearest := func(side float64) float64 { return max(math.RoundToEven(side/textStride), 1) * textStride }
		return f.resize(nearest(w), nearest(h), raster.Linear)
	}
}

// fitHeight keeps the proportions, but for rounding the width up to the text detector's stride.
func fitHeight(height int) step {
	return func(f *frame) error {
		w, h := f.size()
		return f.resize(math.Ceil(w*float64(height)/h/textStride)*textStride, float64(height), raster.Linear)
	}
}

// fitLine gives a line of text a height in its own proportions, and pads it to a width if it is shorter.
func fitLine(width, height int) step { return fitLineWithin(width, max(width, maxLineWidth), height) }

// fitLineWithin also squeezes a line that is longer than most.
func fitLineWithin(least, most, height int) step {
	return func(f *frame) error {
		w, h := f.size()
		natural := float64(height) * (w / h)
		padded := min(max(math.Floor(natural), float64(least)), float64(most))
		if err := f.resize(min(math.Ceil(natural), padded), float64(height), raster.Linear); err != nil {
			return err
		}
		return f.pad(int(padded), height)
	}
}
