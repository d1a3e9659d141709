package memory

import (
	"math"

	"golang.org/x/sys/windows"
)

// installed sets no limit, since Windows promises only the memory that it has.
func installed() int { return math.MaxInt }

func canMap(size int) bool {
	block, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err == nil && windows.VirtualFree(block, 0, windows.MEM_RELEASE) == nil
}
