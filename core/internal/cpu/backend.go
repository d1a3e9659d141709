// Package cpu is the device that runs steps on the processor. It cuts each step into parts for the pool of
// workers, and leaves the inner loops to package kernel.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Backend implements [driver.Backend].
type Backend struct {
	// NoWinograd makes every convolution take the plain sum. It is set before any step is prepared.
	NoWinograd bool

	threads int
	set     kernel.Set
	// blocks gives packed weights their memory.
	blocks memory.Store
}

// New returns a device that spreads each step over at most the given number of threads.
// Zero, or more than GOMAXPROCS, means GOMAXPROCS.
func New(threads int) (*Backend, error) {
	if threads < 0 {
		return nil, fmt.Errorf("the number of threads is %d; want 1 or more, or 0 for every core", threads)
	}
	if cores := runtime.GOMAXPROCS(0); threads == 0 || threads > cores {
		threads = cores
	}
	set, err := kernel.Choose()
	if err != nil {
		return nil, err
	}
	return &Backend{threads: threads, set: set}, nil
}

// Use makes it take the kernels of an available set, whatever PIR_CPU says. It is called before any step is prepared.
func (d *Backend) Use(set kernel.Set) { d.set = set }

// Prepare implements [driver.Backend].
func (d *Backend) Prepare(step driver.Step, constants driver.Constants) (driver.Task, error) {
	switch step := step.(type) {
	case *driver.GEMM:
		return d.prepareGEMM(step, constants)
	case *driver.Conv:
		return d.prepareConv(step, constants)
	case *driver.Chain:
		return d.prepareChain(step, constants), nil
	case *driver.Attention:
		return d.prepareAttention(step, constants), nil
	case *driver.Cast:
		return d.prepareCast(step)
	case *driver.Copy:
		return d.prepareCopy(step)
	case *driver.Update:
		return d.prepareUpdate(step)
	case *driver.Gather:
		return d.prepareGather(*step), nil
	case *driver.Compare:
		return d.prepareCompare(step)
	case *driver.Integer:
		return d.prepareInteger(step)
	case *driver.Where:
		return d.prepareWhere(step)
	case *driver.Take:
		return d.prepareTake(step), nil
	case *driver.TopK:
		return d.prepareTopK(step)
	case *driver.Sample:
		return byFloat(d, step, step.DType, sampleTask[float32], sampleTask[float64])
	case *driver.Reduce:
		return d.prepareReduce(step)
	case *driver.Map:
		return byFloat(d, step, step.DType, mapTask[float32], mapTask[float64])
	case *driver.Softmax:
		return byFloat(d, step, step.DType, softmaxTask[float32], softmaxTask[float64])
	case *driver.Norm:
		return byFloat(d, step, step.DType, normTask[float32], normTask[float64])
	case *driver.Correlation:
		return byFloat(d, step, step.DType, correlationTask[float32], correlationTask[float64])
	case *driver.Pool:
		return byFloat(d, step, step.DType, poolTask[float32], poolTask[float64])
	case *driver.Resize:
		return byFloat(d, step, step.DType, resizeTask[float32], resizeTask[float64])
	}
	return nil, fmt.Errorf("the CPU cannot run the step %s", step.Describe())
}

// byFloat prepares a step that comes in single and double precision.
func byFloat[S driver.Step](d *Backend, step S, dtype tensor.DType, single, double func(*Backend, S) (driver.Task, error)) (driver.Task, error) {
	switch dtype {
	case tensor.Float32:
		return single(d, step)
	case tensor.Float64:
		return double(d, step)
	default:
		return nil, unsupported(step, dtype)
	}
}

func unsupported(step driver.Step, dtype tensor.DType) error {
	return fmt.Errorf("the CPU cannot run the step %s in %v", step.Describe(), dtype)
}
