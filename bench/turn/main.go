// Command turn is pir's side of turns.py. For each line of input, a number of seconds, it runs a model for that long,
// and prints a list of the runs' times in ms.
//
//	turn MODEL INPUTS.npz THREADS [PRECISION]
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/files"
	"github.com/pir/pir/internal/files/npzfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) != 4 && len(os.Args) != 5 {
		log.Fatal("usage: turn MODEL INPUTS.npz THREADS [PRECISION]")
	}
	options := core.Options{Threads: must(strconv.Atoi(os.Args[3]))}
	if len(os.Args) == 5 {
		options.Precision = core.Precision(os.Args[4])
	}
	inputs := must(npzfile.Read(files.OS{}, os.Args[2]))
	session := must(core.NewSession(must(core.Load(os.Args[1])), options))
	run := func() float64 {
		start := time.Now()
		must(session.Run(context.Background(), inputs))
		return time.Since(start).Seconds() * 1000
	}
	for {
		var seconds float64
		if _, err := fmt.Scanln(&seconds); err != nil {
			return
		}
		run() // the other engines have emptied the caches
		start, times := time.Now(), []float64{run()}
		for time.Since(start).Seconds() < seconds {
			times = append(times, run())
		}
		fmt.Printf("%s\n", must(json.Marshal(times)))
	}
}
