//go:build linux

// Command weights measures the memory that a large model takes, as a ratio to its weights, and the time of a 16-bit
// matmul, as a ratio to float32.
//
//	go run ./bench/weights [-layers 64] [-width 2048] PIR
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

func main() {
	layers, width := flag.Int("layers", 64, "the number of matmuls"), flag.Int("width", 2048, "the side of each weight")
	flag.Parse()
	if flag.NArg() != 1 || *layers < 1 || *width < 1 {
		log.Fatal("want the path of the pir command, and at least one layer and column")
	}
	if err := errors.Join(measureMemory(flag.Arg(0), *layers, *width), measureHalves()); err != nil {
		log.Fatal(err)
	}
}

// stack returns a model of square matmuls. Its weights are windows on one buffer, since Linux would count this
// process's peak memory as its child's.
func stack(dtype tensor.DType, layers, rows, width int) (*core.Model, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	b, values := model.Builder(), noise(width*width+layers, 1/math.Sqrt(float64(width)))
	x := b.Value("data", "x", []int{rows, width}, dtype)
	for i := range layers {
		weight := tensor.Must(tensor.New(values[i:][:width*width], width, width)).As(dtype)
		x = b.Value("matmul", x, model.AddParameter(fmt.Sprint("w", i), weight))
	}
	b.Op("fetch", x, "y", 0)
	return model, b.Err()
}

func noise(count int, deviation float64) []float32 {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64() * deviation)
	}
	return values
}

// start returns a function that runs a new session of a stack on one thread, and has called it once.
func start(model *core.Model) (run func() error, err error) {
	session, err := core.NewSession(model, core.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	port := session.Inputs()[0]
	inputs := map[string]*tensor.Tensor{"x": tensor.Must(tensor.New(noise(port.Shape.Len(), 1), port.Shape...)).As(port.DType)}
	run = func() error {
		_, err := session.Run(context.Background(), inputs)
		return err
	}
	return run, run()
}

func liveHeap() float64 {
	runtime.GC()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	return float64(heap.HeapAlloc)
}

func measureMemory(pir string, layers, width int) error {
	folder, err := os.MkdirTemp("", "weights")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	path, size := filepath.Join(folder, "model.json"), float64(4*layers*width*width)
	model, err := stack(tensor.Float32, layers, 1, width)
	if err != nil {
		return err
	}
	if err := core.Save(model, path); err != nil {
		return err
	}
	peak, err := peakOfRun(pir, path, width)
	if err != nil {
		return err
	}
	fmt.Printf("%.0f MiB of weights\n%5.3f  peak resident memory of pir run\n", size/(1<<20), peak/size)
	return measureSessions(path, size)
}

func peakOfRun(pir, path string, width int) (float64, error) {
	inputs, err := os.Create(path + ".npz")
	if err != nil {
		return 0, err
	}
	x := tensor.Must(tensor.New(noise(width, 1), 1, width))
	if err := errors.Join(tensor.WriteNPZ(inputs, []string{"x"}, []*tensor.Tensor{x}), inputs.Close()); err != nil {
		return 0, err
	}
	command := exec.CommandContext(context.Background(), pir, "run", path, "--inputs", inputs.Name())
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return 0, err
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	return float64(usage.Maxrss) * 1024, nil
}

func measureSessions(path string, size float64) error {
	model, err := core.Load(path)
	if err != nil {
		return err
	}
	first, err := start(model)
	if err != nil {
		return err
	}
	withOne := liveHeap()
	second, err := start(model)
	if err != nil {
		return err
	}
	withTwo := liveHeap()
	runtime.KeepAlive(model)
	runtime.KeepAlive(second)
	fmt.Printf("%5.3f  heap after a run, with the Model\n%5.3f  added by a second session\n", withOne/size, (withTwo-withOne)/size)
	fmt.Printf("%5.3f  heap after a run, without the Model\n", liveHeap()/size)
	return first()
}

func measureHalves() error {
	dtypes := []tensor.DType{tensor.Float32, tensor.Float16, tensor.BFloat16}
	for _, size := range [][2]int{{1, 4096}, {16, 2048}, {128, 1024}, {512, 512}} {
		best, err := bestTimes(dtypes, size[0], size[1])
		if err != nil {
			return err
		}
		fmt.Printf("matmul %dx%dx%[2]d: float32 %.2f ms, float16 %.2f, bfloat16 %.2f\n", size[0], size[1], best[0]*1e3, best[1]/best[0], best[2]/best[0])
	}
	return nil
}

// bestTimes returns the least seconds that a matmul takes in each dtype. They take turns, so that noise hits all alike.
func bestTimes(dtypes []tensor.DType, rows, width int) ([]float64, error) {
	runs, best := make([]func() error, len(dtypes)), make([]float64, len(dtypes))
	for i, dtype := range dtypes {
		model, err := stack(dtype, 1, rows, width)
		if err != nil {
			return nil, err
		}
		if runs[i], err = start(model); err != nil {
			return nil, err
		}
		best[i] = math.Inf(1)
	}
	const rounds = 50
	for i := range rounds * len(runs) {
		turn, started := i%len(runs), time.Now()
		if err := runs[turn](); err != nil {
			return nil, err
		}
		best[turn] = min(best[turn], time.Since(started).Seconds())
	}
	return best, nil
}
