package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
)

type benchCommand struct {
	modelArg
	Inputs      string       `placeholder:"IN.npz" reads:"file" help:"An array for each feed, by name."`
	Shape       []inputShape `placeholder:"NAME=1,3,640,640" sep:"none" help:"Make an input of this shape. Repeatable."`
	Seconds     amount       `default:"2" placeholder:"S" help:"How long to keep running (default: ${default})."`
	Concurrency count        `default:"1" placeholder:"N" help:"How many callers share the session (default: ${default})."`
	Profile     bool         `help:"Also give the time and speed of each step."`
	jsonFlag
	sessionFlags
}

type benchReport struct {
	MedianMS float64 `json:"median_ms"`
	MinMS    float64 `json:"min_ms"`
	P99MS    float64 `json:"p99_ms"`
	// LoadMS is the time to load and compile, and FirstMS that of the first run, which plans and packs the weights.
	LoadMS            float64        `json:"load_ms"`
	FirstMS           float64        `json:"first_ms"`
	Runs              int            `json:"runs"`
	RequestsPerSecond float64        `json:"requests_per_second"`
	Profile           *profileReport `json:"profile,omitempty"`
}

// minRuns is how often each caller runs, however short the time.
const minRuns = 3

// maxConcurrency is more callers than any machine has threads.
const maxConcurrency = 10_000

func (b *benchCommand) validate() error {
	switch {
	case b.Concurrency > maxConcurrency:
		return fmt.Errorf("--concurrency is %d, want 1 to %d", b.Concurrency, maxConcurrency)
	case b.Profile && b.Sandbox:
		return errors.New("--profile does not go with --sandbox")
	}
	return b.sessionFlags.validate()
}

func (b *benchCommand) Run(c *console) error {
	started := time.Now()
	session, err := b.open(c, b.Model, b.options())
	if err != nil {
		return err
	}
	report := benchReport{LoadMS: milliseconds(time.Since(started))}
	inputs, err := completeInputs(b.Inputs, b.Shape, session.Inputs())
	if err != nil {
		return err
	}
	started = time.Now()
	if _, err := session.Run(c.ctx, inputs); err != nil {
		return err
	}
	report.FirstMS = milliseconds(time.Since(started))
	if err := b.measure(c, session, inputs, &report); err != nil {
		return err
	}
	if native, ok := session.(*core.Session); ok && b.Profile {
		if report.Profile, err = b.profile(c, native, inputs); err != nil {
			return err
		}
	}
	if b.JSON {
		return c.printJSON(report)
	}
	report.print(c)
	return nil
}

// goesOn reports whether a caller that has made some runs since it started makes another.
func (b *benchCommand) goesOn(runs int, started time.Time) bool {
	return runs < minRuns || time.Since(started).Seconds() < float64(b.Seconds)
}

func (b *benchCommand) measure(c *console, session runner, inputs map[string]*tensor.Tensor, report *benchReport) error {
	times, failures := make([][]time.Duration, b.Concurrency), make([]error, b.Concurrency)
	started := time.Now()
	var callers sync.WaitGroup
	for i := range b.Concurrency {
		callers.Go(func() {
			for failures[i] == nil && b.goesOn(len(times[i]), started) {
				before := time.Now()
				_, failures[i] = session.Run(c.ctx, inputs)
				times[i] = append(times[i], time.Since(before))
			}
		})
	}
	callers.Wait()
	all := slices.Concat(times...)
	report.Runs, report.RequestsPerSecond = len(all), float64(len(all))/time.Since(started).Seconds()
	slices.Sort(all)
	report.MinMS, report.MedianMS, report.P99MS = milliseconds(all[0]), milliseconds(all[len(all)/2]), milliseconds(all[len(all)*99/100])
	return cmp.Or(failures...)
}

func (r *benchReport) print(c *console) {
	if r.Profile != nil {
		r.Profile.print(c)
	}
	c.printf("median %.3f ms, min %.3f ms, p99 %.3f ms over %d runs; %.1f requests a second\n", r.MedianMS, r.MinMS, r.P99MS, r.Runs, r.RequestsPerSecond)
	c.printf("load %.1f ms, first run %.1f ms\n", r.LoadMS, r.FirstMS)
}

func milliseconds(d time.Duration) float64 { return float64(d.Nanoseconds()) / 1e6 }
