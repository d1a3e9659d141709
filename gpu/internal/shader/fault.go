package shader

import (
	"encoding/binary"
	"slices"

	"github.com/pir/pir/internal/driver"
)

// faultWords is the size of a check's part of Faults, as fault.glsl writes it.
const faultWords = 7

// A check is a step that may fail the run. Explain returns the error for the integers that a thread failed on.
type check struct {
	step    int
	explain func(values [3]int64) error
}

// check makes room in Faults for the step that is being added, and returns where.
func (p *Program) check(explain func(values [3]int64) error) (faultAt int) {
	faultAt = faultWords * len(p.checks)
	p.checks = append(p.checks, check{len(p.Ends), explain})
	p.reserve(Faults, faultAt+faultWords)
	return faultAt
}

// bindFaults puts Faults at the last binding of a dispatch, if the step that is being added has a check.
func (p *Program) bindFaults(d *Dispatch) {
	if len(p.checks) > 0 && p.checks[len(p.checks)-1].step == len(p.Ends) {
		d.Buffers = slices.Concat(d.Buffers, make([]driver.Buffer, maxInputs-len(d.Buffers)), []driver.Buffer{Faults})
	}
}

// Fault returns the error of the first step that has left one in the contents of Faults.
func (p *Program) Fault(faults []byte) error {
	for i, c := range p.checks {
		fault := faults[i*faultWords*word:]
		if binary.LittleEndian.Uint32(fault) == 0 {
			continue
		}
		var values [3]int64
		for j := range values {
			values[j] = int64(binary.LittleEndian.Uint64(fault[word*(1+2*j):]))
		}
		return &driver.StepError{Step: c.step, Err: c.explain(values)}
	}
	return nil
}
