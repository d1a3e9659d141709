package weights

import (
	"sync"
	"sync/atomic"
	"weak"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Weight is a constant of a session, in the dtype in which some steps read it. It implements [driver.Weight].
// The zero value is no weight.
type Weight struct {
	*holding
	dtype tensor.DType
}

// A holding is what a session has of a constant: the original or a way back to it, and the packed forms in use.
type holding struct {
	set    *Set
	stored tensor.DType
	shape  tensor.Shape
	// shared says that several ops read it, so that a form which serves only one of them cannot replace it.
	shared atomic.Bool

	identify sync.Once
	id       identity

	mutex sync.Mutex
	forms map[formKey]*form
	// pins holds the tensors that are read as they are, by dtype.
	pins map[tensor.DType]*tensor.Tensor
	// original is nil once released. Then former finds it for as long as something else keeps it, as a model does.
	original *tensor.Tensor
	former   weak.Pointer[tensor.Tensor]
	unpacker driver.Unpacker
}

// Valid reports whether w is a weight.
func (w Weight) Valid() bool { return w.holding != nil }

// Len implements [driver.Weight].
func (w Weight) Len() int { return w.shape.Len() }

// DType implements [driver.Weight].
func (w Weight) DType() tensor.DType { return w.dtype }

// As returns the weight as steps read it in a wider dtype. It stays stored in its own.
func (w Weight) As(dtype tensor.DType) Weight { return Weight{w.holding, dtype} }

// Stored implements [driver.Weight].
func (w Weight) Stored() driver.Weight { return w.As(w.stored) }

// Share records that more than one op reads the weight. It must come before the weight is packed.
func (w Weight) Share() { w.shared.Store(true) }

// Read implements [driver.Weight].
func (w Weight) Read() *tensor.Tensor {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.read()
}

func (w Weight) read() *tensor.Tensor {
	if t := w.pins[w.dtype]; t != nil {
		return t
	}
	t := w.original
	if t == nil {
		t = w.former.Value()
	}
	if t == nil {
		t = tensor.Must(w.unpacker.Unpack().As(w.stored).Reshape(w.shape...))
		w.former = weak.Make(t)
	}
	return t.As(w.dtype)
}

// Pin returns the elements for a reader that does not pack them. The session keeps them from then on.
func (w Weight) Pin() *tensor.Tensor {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.pins[w.dtype] == nil {
		t := w.read()
		if w.pins == nil {
			w.pins = map[tensor.DType]*tensor.Tensor{}
		}
		w.pins[w.dtype] = t
		w.set.pinned.Store(t, w)
	}
	return w.pins[w.dtype]
}

// identity is first called before the original is released, since a packed form is found by it.
func (h *holding) identity() identity {
	h.identify.Do(func() { h.id = identify(Weight{h, h.stored}.Read()) })
	return h.id
}

// Form implements [driver.Weight].
func (w Weight) Form(layout any, channelScale driver.Weight, pack func() any) any {
	key := formKey{weight: w.identity(), dtype: w.dtype, layout: layout}
	if scale, given := channelScale.(Weight); given {
		key.channelScale = scale.identity()
	}
	return w.hold(key).get(pack)
}

// hold returns a form of the store, and keeps it alive for the session.
func (h *holding) hold(key formKey) *form {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.forms == nil {
		h.forms = map[formKey]*form{}
	}
	switch {
	case h.forms[key] != nil:
	case h.standsIn(key):
		h.forms[key] = new(form)
	default:
		h.forms[key] = h.set.store.form(key)
	}
	return h.forms[key]
}

// standsIn reports whether a new form might be packed from elements that were recovered under another per-channel
// scale. They serve the one op that reads them here, but must not reach other sessions as the weight's.
func (h *holding) standsIn(key formKey) bool {
	for held := range h.forms {
		if h.original == nil && !h.shared.Load() && held.channelScale != key.channelScale {
			return true
		}
	}
	return false
}

// Release implements [driver.Weight].
func (w Weight) Release(way driver.Unpacker) {
	if !w.releasable() || w.shared.Load() && !way.Lossless() {
		return
	}
	if former, released := w.replaceOriginal(way); released {
		w.set.reclaim(former, w.Len()*w.stored.Size())
	}
}

func (h *holding) releasable() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.original != nil && h.pins[h.stored] == nil
}

func (h *holding) replaceOriginal(way driver.Unpacker) (former weak.Pointer[tensor.Tensor], released bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if released = h.original != nil; released {
		h.original, h.former, h.unpacker = nil, weak.Make(h.original), way
	}
	return h.former, released
}
