package exec

import (
	"context"
	"sync"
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

// residence is a run's knowledge of which host memory stands for a device's. A slab knows its own resident.
type residence struct {
	// residents is keyed by the mirrors' first byte, which every reshaped view of a tensor shares.
	residents map[*byte]*Resident
	// own holds those of them that end with the run.
	own         map[*Resident]bool
	resultsStay bool
}

func (s *residence) note(r *Resident) {
	if s.residents == nil {
		s.residents, s.own = map[*byte]*Resident{}, map[*Resident]bool{}
	}
	s.residents[unsafe.SliceData(r.memory)] = r
}

func (s *residence) vacate() {
	for r := range s.own {
		r.Free()
	}
	*s = residence{}
}

// residentAt returns the resident whose mirror starts where that memory does, if there is one.
func (r *run) residentAt(memory []byte) *Resident {
	if s := r.slabOf(memory); s != nil {
		return s.resident
	}
	return r.residents[unsafe.SliceData(memory)]
}

// residentOf returns the resident whose mirror is that memory, if there is one.
func (r *run) residentOf(memory []byte) *Resident {
	if resident := r.residentAt(memory); resident != nil && len(resident.memory) == len(memory) {
		return resident
	}
	return nil
}

// adopt makes a resident the run's, in place of any other for its mirror.
func (r *run) adopt(resident *Resident) {
	r.evict(resident.memory)
	if s := r.slabOf(resident.memory); s != nil {
		s.resident = resident
		return
	}
	r.note(resident)
	r.own[resident] = true
}

// evict makes memory no longer a mirror.
func (r *run) evict(memory []byte) {
	if s := r.slabOf(memory); s != nil {
		s.evict()
	} else if resident := r.residents[unsafe.SliceData(memory)]; resident != nil {
		delete(r.residents, unsafe.SliceData(memory))
		if r.own[resident] {
			delete(r.own, resident)
			resident.Free()
		}
	}
}

// away reports whether memory is a mirror that has not been filled.
func (r *run) away(memory []byte) bool {
	resident := r.residentOf(memory)
	if resident == nil {
		return false
	}
	resident.mu.Lock()
	defer resident.mu.Unlock()
	return !resident.filled
}

// fill readies memory for an op on the CPU.
func (r *run) fill(memory []byte, user *ir.Op) error {
	if !r.away(memory) {
		return nil
	}
	defer r.reportCopy(user, "download", memory, r.observe.start())
	return r.residentOf(memory).Fill(r.frame.Context)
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
		result := r.residentOf(mirror.Bytes())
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
		if place.Kind != ir.GPU || r.residentOf(feeds[i].Bytes()) != nil {
			continue
		}
		started := r.observe.start()
		if _, err := r.upload(feeds[i]); err != nil {
			return &ir.OpError{Op: source, Err: err}
		}
		r.reportCopy(source, "upload", feeds[i].Bytes(), started)
	}
	return nil
}

// fillFor readies the memory of a task of the CPU's. What that writes is no longer a mirror.
func (r *run) fillFor(t *task) (err error) {
	if r.Device == nil {
		return nil
	}
	t.eachBuffer(func(id driver.Buffer) {
		if err == nil {
			err = r.fill(r.frame.Memory[id], t.op)
		}
	})
	for _, id := range t.writes {
		r.evict(r.frame.Memory[id])
	}
	return err
}
