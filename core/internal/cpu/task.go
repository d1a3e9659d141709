package cpu

import (
	"sync"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/internal/parallel"
	"github.com/pir/pir/internal/driver"
)

const (
	cacheLine = memory.CacheLine
	// partSize is the number of elements in a part of a step that memory bounds: a few microseconds of work.
	partSize = 1 << 14
)

// A stage is work in numbered parts that may run side by side. Each gets its thread's private scratch.
type stage struct {
	parts int
	do    func(frame *driver.Frame, scratch []byte, part int)
}

// task runs stages one after another. It implements [driver.Task].
type task struct {
	threads int
	// The frame's scratch starts with shared bytes, which carry results between stages.
	// Then come private bytes for each thread.
	shared, private int
	stages          []stage
	// out may lie over any one of overwritable, since each element of those is read only to make the same element of out.
	out          driver.Buffer
	overwritable []driver.Buffer
	// prepacked lists the weights of which it reads only packed forms.
	prepacked  []driver.Buffer
	int8Layers int
}

func (d *Backend) newTask(shared, private int, stages ...stage) *task {
	threads := 1
	for _, s := range stages {
		threads = max(threads, min(d.threads, s.parts))
	}
	return &task{threads: threads, shared: roundUp(shared, cacheLine), private: roundUp(private, cacheLine), stages: stages}
}

// inParts returns the stage that works through count units, of size elements each, in runs that fill a part.
func inParts(count, size int, do func(frame *driver.Frame, scratch []byte, first, end int)) stage {
	if size == 0 {
		return stage{}
	}
	run := ceilDiv(partSize, size)
	return stage{parts: ceilDiv(count, run), do: func(frame *driver.Frame, scratch []byte, part int) {
		do(frame, scratch, part*run, min(count, (part+1)*run))
	}}
}

// Scratch implements [driver.Task].
func (t *task) Scratch() int { return t.shared + t.threads*t.private }

// Overwrites implements [driver.Overwriter].
func (t *task) Overwrites() (driver.Buffer, []driver.Buffer) { return t.out, t.overwritable }

// Packed implements [driver.Prepacked].
func (t *task) Packed() []driver.Buffer { return t.prepacked }

// Int8Layers implements [driver.Int8Task].
func (t *task) Int8Layers() int { return t.int8Layers }

// Run implements [driver.Task].
func (t *task) Run(frame *driver.Frame) error {
	j, _ := jobs.Get().(*job)
	defer j.release()
	for _, s := range t.stages {
		*j = job{task: t, stage: s, frame: frame}
		if err := parallel.Run(frame.Context, t.threads, s.parts, j); err != nil {
			return err
		}
	}
	return nil
}

// job is a stage at work on one frame. Jobs are recycled so that a run allocates nothing.
type job struct {
	task  *task
	stage stage
	frame *driver.Frame
}

var jobs = sync.Pool{New: func() any { return new(job) }}

// Do implements [parallel.Job].
func (j *job) Do(worker, part int) {
	start := j.task.shared + worker*j.task.private
	j.stage.do(j.frame, j.frame.Scratch[start:start+j.task.private], part)
}

func (j *job) release() {
	*j = job{}
	jobs.Put(j)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }
