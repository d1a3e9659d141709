package cpu

import (
	"math"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/driver"
)

type pool[T kernel.Float] struct {
	driver.Pool
	loops     *kernel.Loops[T]
	reduction driver.Reduction
	start     T
	runs      []spanRun
}

// A spanRun is adjacent output pixels whose spans are alike but for their starts, which lie step apart.
type spanRun struct {
	driver.Span
	first, length, step int
}

func runsOf(spans []driver.Span) []spanRun {
	var runs []spanRun
	for o, span := range spans {
		if o > 0 {
			run, step := &runs[len(runs)-1], span.Start-spans[o-1].Start
			alike := span.Count == run.Count && span.End-span.Start == run.End-run.Start
			if alike && step >= 0 && (run.length == 1 || step == run.step) {
				run.length, run.step = run.length+1, step
				continue
			}
		}
		runs = append(runs, spanRun{Span: span, first: o, length: 1})
	}
	return runs
}

func poolTask[T kernel.Float](d *Backend, step *driver.Pool) (driver.Task, error) {
	p := &pool[T]{Pool: *step, loops: kernel.LoopsOf[T](d.set), runs: runsOf(step.Spans[2])}
	if !step.Average {
		p.reduction, p.start = driver.Maximum, lowest[T]()
	}
	output := step.Output()
	rows := step.Batch * output[0] * output[1]
	size := max(output[2]*step.Channels, int(step.FLOPs()/int64(max(1, rows))))
	return d.newTask(0, step.Input[2]*sizeOf[T](), inParts(rows, size, p.run)), nil
}

// lowest returns the lowest finite value.
func lowest[T kernel.Float]() T {
	value := -math.MaxFloat64
	if sizeOf[T]() == sizeOf[float32]() {
		value = -math.MaxFloat32
	}
	return T(value)
}

func (p *pool[T]) run(frame *driver.Frame, scratch []byte, first, end int) {
	x, out := buffer[T](frame, p.X), buffer[T](frame, p.Out)
	output := p.Output()
	rowLength, planeLength := output[2]*p.Channels, p.Input[1]*p.Input[2]*p.Channels
	for r := first; r < end; r++ {
		image, depth, height := r/output[1]/output[0], p.Spans[0][r/output[1]%output[0]], p.Spans[1][r%output[1]]
		row := out[r*rowLength:][:rowLength]
		p.loops.Fill(row, p.start)
		for z := depth.Start; z < depth.End && height.Start < height.End; z++ {
			p.fold(row, x[(image*p.Input[0]+z)*planeLength:], height, elements[T](scratch))
		}
		if p.Average {
			p.divide(row, depth.Count*height.Count)
		}
	}
}

// fold joins the boxes that one plane of the input has for a row of the output into that row.
func (p *pool[T]) fold(row, x []T, height driver.Span, scratch []T) {
	channels, stride := p.Channels, p.Input[2]*p.Channels
	for _, run := range p.runs {
		switch {
		case run.Start >= run.End:
		case channels == 1 && run.length >= slidingRun && run.step > 0 && run.step <= slidingStep:
			p.slide(row[run.first:][:run.length], x[height.Start*stride+run.Start:], run, height.End-height.Start, scratch)
		default:
			p.loops.Box(p.reduction, row[run.first*channels:], x[height.Start*stride+run.Start*channels:], kernel.Boxes{
				Count: run.length, Rows: height.End - height.Start, Pixels: run.End - run.Start, Channels: channels,
				Stride: stride, Step: run.step * channels,
			})
		}
	}
}

// Pixels of one channel fill no vector. A run of at least so many boxes, at most so far apart, is folded side by side.
const slidingRun, slidingStep = 8, 4

// slide folds the box at every pixel, each as if it were a channel, and keeps those of the run.
func (p *pool[T]) slide(results, x []T, run spanRun, rows int, scratch []T) {
	all := scratch[:(run.length-1)*run.step+1]
	clear(all) // what lay there might be subnormal, and slow
	for i, result := range results {
		all[i*run.step] = result
	}
	for r := range rows {
		p.loops.Box(p.reduction, all, x[r*p.Input[2]:], kernel.Boxes{Count: 1, Rows: run.End - run.Start, Pixels: 1, Channels: len(all), Stride: 1})
	}
	for i := range results {
		results[i] = all[i*run.step]
	}
}

// divide turns a row of sums into averages.
func (p *pool[T]) divide(row []T, count int) {
	for _, run := range p.runs {
		sums := row[run.first*p.Channels:][:run.length*p.Channels]
		p.loops.Affine(sums, sums, 1/T(count*run.Count), 0)
	}
}
