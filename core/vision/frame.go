package vision

import (
	"image"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/core/vision/internal/raster"
)

// frame is an image on its way to a model, with what is needed to map the answer back.
type frame struct {
	pixels *raster.Image
	// source is the size of the image that was given, and content the size of the part of pixels that shows it.
	source, content image.Point
	// padded is the size of the tensor, which holds zeros to the right of the pixels and below them.
	padded         image.Point
	scaleX, scaleY float64
	// left and top are where the tensor starts in the source, after any crop.
	left, top float64
}

func (r *recipe) prepare(pixels *raster.Image) (*frame, error) {
	f := &frame{source: pixels.Bounds().Max, scaleX: 1, scaleY: 1}
	f.show(pixels)
	for _, s := range r.steps {
		if err := s(f); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *frame) show(pixels *raster.Image) {
	f.pixels, f.content, f.padded = pixels, pixels.Bounds().Max, pixels.Bounds().Max
}

func (f *frame) size() (width, height float64) {
	return float64(f.pixels.Width), float64(f.pixels.Height)
}

// resize truncates the size that it is given, but keeps at least one pixel.
func (f *frame) resize(width, height float64, filter raster.Filter) error {
	width, height = max(width, 1), max(height, 1)
	if err := checkSize(width, height); err != nil {
		return err
	}
	oldWidth, oldHeight := f.size()
	f.show(f.pixels.Resize(int(width), int(height), filter))
	width, height = f.size()
	f.scaleX, f.scaleY = f.scaleX*width/oldWidth, f.scaleY*height/oldHeight
	return nil
}

// crop keeps a part of the pixels.
func (f *frame) crop(bounds image.Rectangle) {
	f.left, f.top = f.toImage().Apply(float64(bounds.Min.X), float64(bounds.Min.Y))
	f.show(f.pixels.Window(bounds, [raster.Channels]uint8{}))
}

// toImage maps pixels of the tensor to pixels of the source.
func (f *frame) toImage() Affine { return Affine{{1 / f.scaleX, 0, f.left}, {0, 1 / f.scaleY, f.top}} }

// pad makes the tensor at least as large as given.
func (f *frame) pad(width, height int) error {
	f.padded = image.Pt(max(f.padded.X, width), max(f.padded.Y, height))
	return checkSize(float64(f.padded.X), float64(f.padded.Y))
}

// imageChannel returns the channel of an image that a channel of the model is.
func (r *recipe) imageChannel(c int) int {
	if r.bgr {
		return raster.Channels - 1 - c
	}
	return c
}

// normalize returns the frame as a batch of one, in planes.
func (r *recipe) normalize(f *frame) *tensor.Tensor {
	t := tensor.Must(tensor.Zeros(tensor.Float32, 1, raster.Channels, f.padded.Y, f.padded.X))
	values := tensor.Values[float32](t)
	for c := range raster.Channels {
		var levels [256]float32
		for level := range levels {
			levels[level] = float32((float64(level) - r.mean[c]) / r.std[c])
		}
		from := r.imageChannel(c)
		for y := range f.pixels.Height {
			row, out := f.pixels.Row(y)[from:], values[(c*f.padded.Y+y)*f.padded.X:][:f.pixels.Width]
			for x := range out {
				out[x] = levels[row[x*raster.Channels]]
			}
		}
	}
	return t
}

// toSource returns how many pixels of the source lie in one cell of a map that covers the whole tensor.
func (f *frame) toSource(width, height int) (x, y float64) {
	x = float64(f.source.X) / float64(width) * (float64(f.padded.X) / float64(f.content.X))
	y = float64(f.source.Y) / float64(height) * (float64(f.padded.Y) / float64(f.content.Y))
	return x, y
}
