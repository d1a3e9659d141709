// Package kernel holds the hot loops, over slices of float32. Each is generated for every instruction set from one
// description in the folder gen, and has a portable twin that is also its oracle. None touches memory outside the
// slices that it is given.
package kernel

//go:generate go run -C gen .

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// Set is an instruction set. The kernels are its methods, and only those of an [Available] set may be called.
type Set uint8

// The instruction sets.
const (
	Portable Set = iota
	AVX2
	AVX512
	// AMX has the kernels of AVX512, and multiplies matrices: see [Set.MultiplySplit] and [Int8.Multiply].
	AMX
	NEON
	V128
)

// sets gives the shape of each register file as the generator has it. The portable twins suit any shape.
var sets = [...]struct {
	name             string
	lanes, registers int
}{
	Portable: {"portable", 4, 16},
	AVX2:     {"avx2", 8, 16},
	AVX512:   {"avx512", 16, 32},
	AMX:      {"amx", 16, 32},
	NEON:     {"neon", 4, 32},
	V128:     {"v128", 4, 16},
}

// maxLanes is the widest vector of any set.
const maxLanes = 16

// String returns the name that PIR_CPU knows the set by.
func (s Set) String() string { return sets[s].name }

// Lanes returns the number of float32 in a vector.
func (s Set) Lanes() int { return sets[s].lanes }

// gathers reports whether the set has the kernels that load each lane from a place of its own.
func (s Set) gathers() bool { return s == AVX2 || s == AVX512 || s == AMX }

// Available lists the sets that this processor runs, from the slowest to the fastest.
func Available() []Set { return append([]Set{Portable}, supported()...) }

// Choose returns the set that the environment variable PIR_CPU names, or else the fastest.
func Choose() (Set, error) {
	available, name := Available(), os.Getenv("PIR_CPU")
	if name == "" {
		return available[len(available)-1], nil
	}
	i := slices.IndexFunc(available, func(s Set) bool { return s.String() == name })
	if i < 0 {
		return Portable, fmt.Errorf("PIR_CPU is %q, want an instruction set that this processor has: one of %v", name, available)
	}
	return available[i], nil
}

// Chosen is [Choose] for a host kernel, whose session has refused a wrong name already.
var Chosen = sync.OnceValue(func() Set {
	set, _ := Choose()
	return set
})
