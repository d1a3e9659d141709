package vision

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pir/pir/core/vision/internal/raster"
)

// toolkit holds the steps of one kind of file, since one name means different things in different kinds.
// A nil step concerns only training or the layout of the tensor.
type toolkit map[string]func(b *builder, p *params) error

// recognitionSteps are those of PaddleOCR and PaddleClas.
var recognitionSteps = toolkit{
	"DecodeImage":      (*builder).decodeImage,
	"DetResizeForTest": (*builder).resizeForText,
	"RecResizeImg":     (*builder).resizeLine,
	"ResizeImage":      (*builder).resizeForClasses,
	"CropImage":        (*builder).crop,
	"NormalizeImage": func(b *builder, p *params) error {
		return b.normalize(p, imageNetMean, imageNetStd, 1/float64(cmp.Or(p.Scale, 1.0/unit)))
	},
	"ResizeTableImage":  (*builder).resizeTable,
	"PaddingTableImage": (*builder).padTable,
	"TableLabelEncode":  nil, "TableBoxEncode": nil,
	"ToCHWImage": nil, "KeepKeys": nil, "DetLabelEncode": nil, "CTCLabelEncode": nil, "MultiLabelEncode": nil,
}

var detectionSteps = toolkit{
	"Resize":         (*builder).resizeForObjects,
	"NormalizeImage": (*builder).normalizeForObjects,
	"Normalize":      (*builder).normalizeForObjects,
	"Permute":        (*builder).permute,
	"Pad": func(b *builder, p *params) error {
		height, width, err := p.Size.pair()
		return cmp.Or(err, b.pad(width, height, p.FillValue, 114))
	},
	"PadStride": func(b *builder, p *params) error { return b.add(padToStride(int(max(p.Stride, 1)))) },
}

var segmentationSteps = toolkit{
	"Resize":    (*builder).resizeForMask,
	"Normalize": func(b *builder, p *params) error { return b.normalize(p, half, half, unit) },
	"ResizeByLong": func(b *builder, p *params) error {
		return cmp.Or(checkSides(int(p.LongSize)), b.add(limitLong(int(p.LongSize), int(p.LongSize))))
	},
	"ResizeByShort": func(b *builder, p *params) error {
		return cmp.Or(checkSides(int(p.ShortSize)), b.add(resizeShort(int(p.ShortSize), int(cmp.Or(p.MaxSize, math.MaxInt32)), raster.Linear)))
	},
	"LimitLong": func(b *builder, p *params) error {
		return b.add(limitLong(int(p.MinLong), int(cmp.Or(p.MaxLong, math.MaxInt32))))
	},
	"Padding": func(b *builder, p *params) error {
		width, height, err := p.TargetSize.pair()
		return cmp.Or(err, b.pad(width, height, p.PaddingValue, 127.5))
	},
}

// maxSteps is the longest list of steps in a file.
const maxSteps = 32

// builder fills a recipe from a file's steps.
type builder struct {
	*recipe
	normalized bool
}

func follow(r *recipe, known toolkit, steps []namedStep) error {
	if len(steps) > maxSteps {
		return fmt.Errorf("%d steps are past the limit of %d", len(steps), maxSteps)
	}
	b := &builder{recipe: r}
	r.mean, r.std = perChannel([]float64{0}, 1), perChannel([]float64{1}, 1)
	for _, s := range steps {
		apply, ok := known[s.name]
		if !ok {
			return fmt.Errorf("line %d: the step %q is unknown", s.params.Line, s.name)
		}
		if apply == nil {
			continue
		}
		var p params
		err := decodeNode(s.params, &p)
		if err == nil {
			err = apply(b, &p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b *builder) add(s step) error {
	b.steps = append(b.steps, s)
	return nil
}

func (b *builder) decodeImage(p *params) error {
	mode := strings.ToUpper(p.ImgMode)
	if !slices.Contains([]string{"", "RGB", "BGR"}, mode) {
		return fmt.Errorf("img_mode is %q, want RGB or BGR", p.ImgMode)
	}
	b.bgr = mode == "BGR" || !isSet(p.ToRGB, true)
	return nil
}

func (b *builder) normalize(p *params, mean, std []float64, levels float64) error {
	if b.normalized {
		return errors.New("the image has been normalised already")
	}
	b.normalized = true
	return cmp.Or(b.setNorm(mean, std, levels), b.setNorm(p.Mean, p.Std, levels))
}

func (b *builder) normalizeForObjects(p *params) error {
	levels := 1.0
	if isSet(p.IsScale, true) {
		levels = unit
	}
	if p.NormType == "none" {
		p.Mean, p.Std = nil, nil
	}
	return b.normalize(p, []float64{0}, []float64{1}, levels)
}

func (b *builder) permute(p *params) error {
	if p.ToBGR {
		b.bgr = !b.bgr
		slices.Reverse(b.mean[:])
		slices.Reverse(b.std[:])
	}
	return nil
}

func (b *builder) pad(width, height int, fill []float64, otherwise float64) error {
	if b.normalized {
		return errors.New("padding with a colour must come before normalising")
	}
	if len(fill) == 0 {
		fill = []float64{otherwise}
	}
	var colour [raster.Channels]uint8
	for c, level := range perChannel(fill, 1) {
		colour[c] = uint8(math.RoundToEven(min(max(level, 0), unit)))
	}
	return b.add(padWith(width, height, colour))
}

func (b *builder) crop(p *params) error {
	width, height, err := p.Size.pair()
	return cmp.Or(err, b.add(cropCentre(width, height)))
}

// resizeLine normalises too, as PaddleOCR's does.
func (b *builder) resizeLine(p *params) error {
	if len(p.ImageShape) != 3 || p.ImageShape[0] != raster.Channels {
		return fmt.Errorf("image_shape is %v, want [3, height, width]", p.ImageShape)
	}
	return cmp.Or(b.normalize(p, half, half, unit), b.add(fitLine(p.ImageShape[2], p.ImageShape[1])))
}

func (b *builder) resizeForText(p *params) error {
	if p.ImageShape != nil {
		height, width, err := p.ImageShape.pair()
		if isSet(p.KeepRatio, false) {
			return cmp.Or(err, b.add(fitHeight(height)))
		}
		return cmp.Or(err, b.add(stretch(width, height, raster.Linear)))
	}
	limit, kind := int(cmp.Or(p.LimitSideLen, 736)), cmp.Or(p.LimitType, "min")
	if b.text.shrinks {
		limit, kind = int(cmp.Or(p.LimitSideLen, 960)), cmp.Or(p.LimitType, "max")
	}
	if p.ResizeLong > 0 && p.LimitSideLen == 0 {
		limit, kind = int(p.ResizeLong), "max" // PaddleX, which writes these files, never enlarges for it
	}
	switch kind {
	case "min":
		return b.add(limitSides(limit, defaultMaxSide))
	case "max":
		return b.add(limitSides(0, limit))
	case "resize_long":
		return b.add(limitSides(limit, limit))
	}
	return fmt.Errorf("limit_type is %q, want min, max or resize_long", kind)
}

func (b *builder) resizeForClasses(p *params) error {
	filter, err := p.filter()
	if err != nil || p.ResizeShort > 0 {
		return cmp.Or(err, b.add(resizeShort(int(p.ResizeShort), math.MaxInt32, filter)))
	}
	width, height, err := p.Size.pair()
	return cmp.Or(err, b.add(stretch(width, height, filter)))
}

func (b *builder) resizeForObjects(p *params) error {
	filter, err := p.filter()
	if err != nil {
		return err
	}
	height, width, err := p.TargetSize.pair()
	switch {
	case err != nil:
		return err
	case p.MaxSize > 0: // before Paddle 2
		return b.add(scaleShort(height, int(p.MaxSize), filter))
	case isSet(p.KeepRatio, len(p.TargetSize) == 2):
		return b.add(scaleShort(min(width, height), max(width, height), filter))
	}
	return b.add(stretch(width, height, filter))
}

func (b *builder) resizeForMask(p *params) error {
	filter, err := p.filter()
	if err != nil {
		return err
	}
	if p.TargetSize == nil {
		p.TargetSize = sides{512}
	}
	width, height, err := p.TargetSize.pair()
	if err != nil {
		return err
	}
	divisor := int(max(p.SizeDivisor, 1))
	return b.add(func(f *frame) error {
		w, h := width, height
		if isSet(p.KeepRatio, false) {
			oldW, oldH := f.size()
			factor := min(float64(min(w, h))/min(oldW, oldH), float64(max(w, h))/max(oldW, oldH))
			w, h = int(math.Round(oldW*factor)), int(math.Round(oldH*factor))
		}
		return stretch(roundUp(w, divisor), roundUp(h, divisor), filter)(f)
	})
}
