package guardpage

import (
	"math/rand/v2"
	"sync"

	"golang.org/x/sys/unix"
)

var (
	mutex sync.Mutex
	sides = rand.New(rand.NewPCG(1, 1))
)

// Copy returns a copy of data, and the function that frees it. Most copies end where a page begins that may not be
// touched, and the others begin where one ends.
func Copy(data []byte) (block []byte, free func()) {
	page := unix.Getpagesize()
	inner := (len(data)/page + 1) * page
	mapped, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	must(err)
	must(unix.Mprotect(mapped[page:][:inner], unix.PROT_READ|unix.PROT_WRITE))
	start := page + inner - len(data)
	mutex.Lock()
	defer mutex.Unlock()
	if sides.IntN(4) == 0 {
		start = page
	}
	return append(mapped[start:start:start+len(data)], data...), func() { must(unix.Munmap(mapped)) }
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
