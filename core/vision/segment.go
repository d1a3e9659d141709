package vision

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/pir/pir/core/tensor"
)

var segmentation = task{decode: segment, mean: half, std: half, steps: toDeclaredSize}

// maxMaskClasses is how many classes a byte tells apart.
const maxMaskClasses = 256

// classMap is a segmentation at the model's own size.
type classMap struct {
	width, height int
	classes       []uint8
	// scores has a plane for each class, unless the model ends in argmax.
	scores []float32
}

func segment(r *recipe, f *frame, outputs []*tensor.Tensor, result *Result) error {
	m, err := readClassMap(outputs)
	if err != nil {
		return err
	}
	scaleX, scaleY := f.toSource(m.width, m.height)
	result.Mask = image.NewGray(image.Rectangle{Max: f.source})
	var counts [maxMaskClasses]int
	for y := range f.source.Y {
		for x := range f.source.X {
			class := m.at((float64(x)+0.5)/scaleX-0.5, (float64(y)+0.5)/scaleY-0.5)
			result.Mask.Pix[y*result.Mask.Stride+x] = class
			counts[class]++
		}
	}
	for id, count := range counts {
		if count > 0 {
			result.Classes = append(result.Classes, r.class(id, float32(count)/float32(len(result.Mask.Pix))))
		}
	}
	slices.SortStableFunc(result.Classes, byScore)
	return nil
}

func readClassMap(outputs []*tensor.Tensor) (*classMap, error) {
	if !fits(outputs, 1, tensor.Unknown, tensor.Unknown) && !fits(outputs, 1, tensor.Unknown, tensor.Unknown, tensor.Unknown) {
		return nil, fmt.Errorf("the model gives %v, want scores [1, classes, H, W] or classes [1, H, W]", outputs)
	}
	t, shape := outputs[0], outputs[0].Shape()
	m := &classMap{width: shape[len(shape)-1], height: shape[len(shape)-2]}
	plane := m.width * m.height
	m.classes = make([]uint8, plane)
	if !tensor.Floats.Has(t.DType()) {
		for i, class := range tensor.Values[int64](t)[:plane] {
			if class < 0 || class >= maxMaskClasses {
				return nil, fmt.Errorf("the model gives class %d, want 0 to %d", class, maxMaskClasses-1)
			}
			m.classes[i] = uint8(class)
		}
		return m, nil
	}
	if m.scores = tensor.Values[float32](t); len(m.scores) == plane { // the probability of the foreground alone
		m.scores = append(slices.Repeat([]float32{0.5}, plane), m.scores...)
	}
	if len(m.scores) > maxMaskClasses*plane {
		return nil, fmt.Errorf("%d classes are past the limit of %d", len(m.scores)/plane, maxMaskClasses)
	}
	for i, score := range m.scores {
		if best := &m.classes[i%plane]; score > m.scores[int(*best)*plane+i%plane] {
			*best = uint8(i / plane)
		}
	}
	return m, nil
}

// at returns the class at a place between cells. Where their classes differ, interpolated scores decide.
func (m *classMap) at(x, y float64) uint8 {
	x, y = min(max(x, 0), float64(m.width-1)), min(max(y, 0), float64(m.height-1))
	if m.scores == nil {
		return m.classes[int(y+0.5)*m.width+int(x+0.5)]
	}
	left, top, right, bottom := int(x), int(y)*m.width, int(math.Ceil(x)), int(math.Ceil(y))*m.width
	cells := [4]int{top + left, top + right, bottom + left, bottom + right}
	u, v := float32(x-math.Floor(x)), float32(y-math.Floor(y))
	score := func(class uint8) float32 {
		plane := m.scores[int(class)*len(m.classes):]
		return (plane[cells[0]]*(1-u)+plane[cells[1]]*u)*(1-v) + (plane[cells[2]]*(1-u)+plane[cells[3]]*u)*v
	}
	best := m.classes[cells[0]]
	for _, cell := range cells[1:] {
		if class := m.classes[cell]; class != best && score(class) > score(best) {
			best = class
		}
	}
	return best
}
