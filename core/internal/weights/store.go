// Package weights is a model's weight store. It gives each weight an identity, and keeps one copy of each packed
// form for all the model's sessions. A session lets go of an original once it can recover it from a packed form.
package weights

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/pir/pir/core/tensor"
)

// Store finds what the sessions of a model have in common. Its pointers are weak, so a packed form lives as long as
// a session uses it. The zero value is ready, and safe for concurrent use.
type Store struct {
	mutex sync.Mutex
	forms map[formKey]weak.Pointer[form]
	// derived holds the results of constant folding, which each session computes anew.
	derived map[identity]weak.Pointer[tensor.Tensor]
}

// An identity stands for a weight's contents. An address would not do: it misses an edit in place between two
// sessions, and differs between their folded constants.
type identity struct {
	stored tensor.DType
	length int
	hash   uint64
}

var seed = maphash.MakeSeed()

func identify(t *tensor.Tensor) identity {
	// As one string the bytes are hashed at the speed of memory; maphash.Bytes would take them in short blocks.
	contents := unsafe.String(unsafe.SliceData(t.Bytes()), len(t.Bytes()))
	return identity{t.DType(), t.Len(), maphash.Comparable(seed, contents)}
}

type formKey struct {
	weight, channelScale identity
	dtype                tensor.DType
	layout               any
}

// A form is a weight as one device's kernels read it.
type form struct {
	mutex  sync.Mutex
	packed any
}

// get packs on the first call. After a panic, as for want of memory, the next call tries again.
func (f *form) get(pack func() any) any {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.packed == nil {
		f.packed = pack()
	}
	return f.packed
}

func (s *Store) form(key formKey) *form {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return intern(&s.forms, key, new(form))
}

// share returns the tensor with the contents and shape of a derived one that other sessions hold, or else t.
func (s *Store) share(id identity, t *tensor.Tensor) *tensor.Tensor {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if twin := intern(&s.derived, id, t); slices.Equal(twin.Shape(), t.Shape()) {
		return twin
	}
	return t
}

// intern returns the live value of a key, which is fresh if there was none.
func intern[K comparable, V any](table *map[K]weak.Pointer[V], key K, fresh *V) *V {
	if live := (*table)[key].Value(); live != nil {
		return live
	}
	if *table == nil {
		*table = map[K]weak.Pointer[V]{}
	}
	(*table)[key] = weak.Make(fresh)
	return fresh
}

// sweep forgets what only past sessions had.
func (s *Store) sweep() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.forms, dead)
	maps.DeleteFunc(s.derived, dead)
}

func dead[K, V any](_ K, p weak.Pointer[V]) bool { return p.Value() == nil }
