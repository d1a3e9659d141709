package exec

import (
	"context"
	"sync"
	"time"
	"unsafe"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Resident is a tensor in a device's memory. It is safe for concurrent use.
type Resident struct {
	// Mirror stands for the tensor in a run. Its elements are right only after [Resident.Fill].
	Mirror *tensor.Tensor
	remote driver.Remote // nil if it has no elements
	memory []byte        // the mirror's

	mu     sync.Mutex
	filled bool
}

// Upload copies a tensor, which becomes the mirror and must not change, to a device.
func Upload(ctx context.Context, device driver.DeviceSession, t *tensor.Tensor) (r *Resident, err error) {
	r = &Resident{Mirror: t, memory: t.Bytes(), filled: true}
	if len(r.memory) > 0 {
		r.remote, err = device.Upload(ctx, r.memory)
	}
	return r, err
}

// Fill brings the elements to the mirror, unless they are there.
func (r *Resident) Fill(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.filled {
		return nil
	}
	err := r.remote.Download(ctx, r.memory)
	r.filled = err == nil
	return err
}

// On reports whether a device can read it.
func (r *Resident) On(device driver.DeviceSession) bool {
	return r.remote == nil || device.Reaches(r.remote)
}

// Free gives back the device's memory.
func (r *Resident) Free() {
	if r.remote != nil {
		r.remote.Free()
	}
}

// residence is a run's knowledge of which host memory stands for a device's.
type residence struct {
	// residents is keyed by the mirrors' memory, which every view of a tensor shares.
	residents map[span]*Resident
	// own holds those that end with the run.
	own         map[*Resident]bool
	resultsStay bool
}

type span struct {
	start *byte
	size  int
}

func spanOf(memory []byte) span { return span{unsafe.SliceData(memory), len(memory)} }

func (s *residence) note(r *Resident) {
	if s.residents == nil {
		s.residents, s.own = map[span]*Resident{}, map[*Resident]bool{}
	}
	s.residents[spanOf(r.memory)] = r
}

func (s *residence) adopt(r *Resident) {
	s.note(r)
	s.own[r] = true
}

func (s *residence) vacate() {
	for r := range s.own {
		r.Free()
	}
	*s = residence{}
}

// RunResident is [Executable.Run] whose results stay on the device. The feeds may be mirrors of the residents.
func (e *Executable) RunResident(ctx context.Context, feeds []*tensor.Tensor, residents []*Resident) (results []*Resident, err error) {
	r := e.start(ctx, e.runPool)
	defer r.stop(&err)
	r.resultsStay = true
	for _, resident := range residents {
		r.note(resident)
	}
	mirrors, err := r.runBody(feeds)
	if err != nil {
		return nil, err
	}
	for _, mirror := range mirrors {
		result := r.residents[spanOf(mirror.Bytes())]
		if result == nil || mirror.Len() == 0 { // the CPU made it
			if result, err = r.upload(mirror); err != nil {
				return nil, err
			}
		}
		result.Mirror, results = mirror, append(results, result)
	}
	for _, result := range results {
		delete(r.own, result)
	}
	return results, nil
}

func (r *run) upload(t *tensor.Tensor) (*Resident, error) {
	resident, err := Upload(r.frame.Context, r.Device, t)
	if err == nil {
		r.adopt(resident)
	}
	return resident, err
}

// placeFeeds puts each feed whose place is the GPU on the device, where every batch of the run then finds it.
func (r *run) placeFeeds(feeds []*tensor.Tensor) error {
	if r.Device == nil {
		return nil
	}
	for i, source := range r.feeds {
		place, _ := source.Attrs["place"].(ir.Place)
		if place.Kind != ir.GPU || r.residents[spanOf(feeds[i].Bytes())] != nil {
			continue
		}
		started := r.observe.start()
		if _, err := r.upload(feeds[i]); err != nil {
			return &ir.OpError{Op: source, Err: err}
		}
		if r.observe != nil {
			r.observe(Event{Op: source, Step: cut("upload"), Device: r.Device.Name(), Bytes: int64(len(feeds[i].Bytes())), Time: time.Since(started)})
		}
	}
	return nil
}

// operand returns an input of a batch.
func (r *run) operand(id driver.Buffer) driver.Operand {
	operand := driver.Operand{Memory: r.frame.Memory[id]}
	if resident := r.residents[spanOf(operand.Memory)]; resident != nil {
		operand.Remote = resident.remote
	}
	return operand
}

// fillFor readies the memory of a task of the CPU's. What that writes is no longer a mirror.
func (r *run) fillFor(t *task) (err error) {
	if len(r.residents) == 0 {
		return nil
	}
	t.eachBuffer(func(id driver.Buffer) {
		if resident := r.residents[spanOf(r.frame.Memory[id])]; resident != nil && err == nil {
			err = resident.Fill(r.frame.Context)
		}
	})
	for _, id := range t.writes {
		delete(r.residents, spanOf(r.frame.Memory[id]))
	}
	return err
}

// fillAll readies the memory of an op that runs between plans, which may hand any value on.
func (r *run) fillAll() error {
	for _, resident := range r.residents {
		if err := resident.Fill(r.frame.Context); err != nil {
			return err
		}
	}
	return nil
}
