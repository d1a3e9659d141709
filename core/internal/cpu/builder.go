package cpu

import "github.com/pir/pir/internal/driver"

const floatSize = 4

// A builder collects the stages and the scratch of a float32 task whose operands need packing.
type builder struct {
	*Backend
	constants driver.Constants
	// shared counts floats, and private bytes.
	shared, private int
	stages          []stage
	// These are as in the task.
	out                     driver.Buffer
	overwritable, prepacked []driver.Buffer
	int8Layers              int
}

func (b *builder) addStage(private int, s stage) {
	b.private, b.stages = max(b.private, private), append(b.stages, s)
}

// add appends a stage whose parts need some floats of private scratch.
func (b *builder) add(parts, private int, do func(frame *driver.Frame, scratch []float32, part int)) {
	b.addStage(private*floatSize, stage{parts, func(frame *driver.Frame, scratch []byte, part int) {
		do(frame, elements[float32](scratch), part)
	}})
}

func (b *builder) task() driver.Task {
	t := b.newTask(b.shared*floatSize, b.private, b.stages...)
	t.out, t.overwritable, t.prepacked, t.int8Layers = b.out, b.overwritable, b.prepacked, b.int8Layers
	return t
}

// A region is floats that the weight store keeps, or else a piece of the shared scratch.
type region struct {
	kept         []float32
	offset, size int
}

func (b *builder) reserve(size int) region {
	r := region{offset: b.shared, size: size}
	b.shared += wholeLines(size)
	return r
}

func (r region) in(frame *driver.Frame) []float32 {
	if r.kept != nil {
		return r.kept
	}
	return elements[float32](frame.Scratch)[r.offset:][:r.size]
}

// wholeLines rounds a number of floats up to whole cache lines.
func wholeLines(floats int) int { return roundUp(floats, cacheLine/floatSize) }
