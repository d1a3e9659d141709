package main

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/doctor"
	"github.com/pir/pir/internal/driver"
	"github.com/pir/pir/internal/hidden"
)

func TestDoctorChecksEveryInstructionSet(t *testing.T) {
	var out, log strings.Builder
	require.Equal(t, done, execute(&console{ctx: t.Context(), out: &out, log: &log}, []string{"doctor"}), "%s%s", &out, &log)
	for _, target := range doctor.InstructionSets() {
		require.Contains(t, out.String(), "\n"+target.Name+"\n  ok    gemm\n")
	}
	require.Regexp(t, `(?s)^pir .*time  gemm.*GFLOP/s.*GB/s.* passed, 0 failed\n$`, out.String())
}

// idleDevice takes GEMMs, and gives zeros.
type idleDevice struct{ driver.DeviceSession }

func (d idleDevice) NewSession() driver.DeviceSession { return d }
func (idleDevice) Name() string                       { return "idle" }
func (idleDevice) Close() error                       { return nil }
func (idleDevice) Arena() int                         { return 0 }

func (idleDevice) Supports(step driver.Step, largest int) bool {
	_, isGEMM := step.(*driver.GEMM)
	return isGEMM && largest < 1<<20
}

func (d idleDevice) Load(*driver.Batch, driver.Constants) (driver.BatchTask, error) { return d, nil }

func (idleDevice) Run(_ context.Context, call *driver.Call) error {
	for _, output := range call.Outputs {
		clear(output.Memory) // which may be recycled, and hold the right answer
	}
	return nil
}

func TestDoctorFailsOnAMismatch(t *testing.T) {
	device := new(hidden.Part[driver.Device])
	*hidden.Of(device) = idleDevice{}
	var out, log strings.Builder
	c := &console{ctx: t.Context(), out: &out, log: &log}
	require.Equal(t, 1, exitStatus(c, "pir doctor", (&doctorCommand{deviceFlags{opened: device}}).Run(c)))
	require.Regexp(t, `FAIL  gemm: output 0.* elements differ`, out.String())
	require.Contains(t, out.String(), "ok    pooling (on the CPU: ")
	require.Contains(t, log.String(), "checks failed")
}
