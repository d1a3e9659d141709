// Command sizes feeds a model of one image a new size on every call. It reports what that costs beside repeating
// a size, and whether memory stays flat.
//
//	go run ./bench/sizes [-calls 2000] [-least 384] [-most 896] MODEL
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

// side is what a detector's height and width must be multiples of.
const side = 32

func main() {
	calls := flag.Int("calls", 2000, "how many sizes to go through")
	least, most := flag.Int("least", 384, "the least height and width"), flag.Int("most", 896, "the greatest height and width")
	flag.Parse()
	all := sizes(*least, *most)
	if flag.NArg() != 1 || len(all) == 0 || *calls < 2*len(all) {
		log.Fatalf("want one MODEL, and -calls enough to go twice through the sizes, of which there are %d", len(all))
	}
	if err := measure(flag.Arg(0), *calls, all); err != nil {
		log.Fatal(err)
	}
}

// sizes returns every height and width in a range, shuffled. There must be more than a session keeps plans for.
func sizes(least, most int) [][2]int {
	var all [][2]int
	for height := least; height <= most; height += side {
		for width := least; width <= most; width += side {
			all = append(all, [2]int{height, width})
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func measure(path string, calls int, sizes [][2]int) error {
	model, err := core.Load(path)
	if err != nil {
		return err
	}
	session, err := core.NewSession(model, core.Options{Threads: 1})
	if err != nil {
		return err
	}
	var fresh, repeated time.Duration
	for call := range calls {
		size := sizes[call%len(sizes)]
		image, err := tensor.Zeros(tensor.Float32, 1, 3, size[0], size[1])
		if err != nil {
			return err
		}
		for i, values := 0, tensor.Values[float32](image); i < len(values); i++ {
			values[i] = float32(i%7) / 7
		}
		// The second round, in which the weights are packed already, runs each size twice.
		totals := []*time.Duration{new(time.Duration)}
		if call/len(sizes) == 1 {
			totals = []*time.Duration{&fresh, &repeated}
		}
		for _, total := range totals {
			started := time.Now()
			if _, err := session.Run(context.Background(), map[string]*tensor.Tensor{session.Inputs()[0].Name: image}); err != nil {
				return err
			}
			*total += time.Since(started)
		}
		if (call+1)%max(calls/4, 1) == 0 {
			fmt.Printf("after %d calls: %.1f MB live\n", call+1, liveMegabytes())
		}
	}
	fmt.Printf("a new size takes %.3f times as long as the same size again, over %d sizes\n", fresh.Seconds()/repeated.Seconds(), len(sizes))
	return session.Close()
}

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
