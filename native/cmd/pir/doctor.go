package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/pir/pir/core/doctor"
	"github.com/pir/pir/gpu"
)

type doctorCommand struct {
	deviceFlags
}

// Run prints each line as it has it, so that a crash in a driver still leaves a report.
func (d *doctorCommand) Run(c *console) error {
	c.printf("%s\n%d processors, %d in use\n", version(), runtime.NumCPU(), runtime.GOMAXPROCS(0))
	for _, name := range []string{"PIR_CPU", "PIR_GPU"} {
		if value := os.Getenv(name); value != "" {
			c.printf("%s=%s\n", name, value)
		}
	}
	targets := doctor.InstructionSets()
	if d.opened != nil {
		targets = []doctor.Target{doctor.OnDevice(d.Device, d.opened)}
	}
	if device, ok := d.opened.(*gpu.Device); ok {
		c.printf("GPU: %v\n%s\n", device.Info(), strings.Join(device.Describe(), "\n"))
	}
	var all tally
	for _, target := range targets {
		c.printf("\n%s\n", target.Name)
		all.check(c, target)
		if err := c.ctx.Err(); err != nil {
			return err
		}
		all.time(c, target)
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.printf("\n%d passed, %d failed\n", all.passed, all.failed)
	if all.failed > 0 {
		return fmt.Errorf("%d of %d checks failed: please send this report with a bug ticket", all.failed, all.passed+all.failed)
	}
	return nil
}

type tally struct{ passed, failed int }

func (t *tally) check(c *console, target doctor.Target) {
	for result := range target.Check(c.ctx) {
		name := result.Name
		if len(result.OnCPU) > 0 {
			name += " (on the CPU: " + strings.Join(result.OnCPU, ", ") + ")"
		}
		if result.Err != nil {
			t.fail(c, name, result.Err)
			continue
		}
		t.passed++
		c.printf("  ok    %s\n", name)
	}
}

func (t *tally) time(c *console, target doctor.Target) {
	speeds, err := target.Time(c.ctx)
	for _, s := range speeds {
		c.printf("  time  %s: %v, %.1f %s\n", s.Step, s.Time.Round(time.Microsecond), s.Rate, s.Unit)
	}
	if err != nil && c.ctx.Err() == nil {
		t.fail(c, "timing", err)
	}
}

func (t *tally) fail(c *console, name string, err error) {
	t.failed++
	c.printf("  FAIL  %s: %v\n", name, err)
}
