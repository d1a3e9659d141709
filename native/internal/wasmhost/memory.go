package wasmhost

import "github.com/tetratelabs/wazero"

// MaxMemory is the most bytes that a 32-bit guest can address.
const MaxMemory = 4 << 30

const pageSize = 64 << 10

// Capped returns the configuration of a runtime in which no instance has more than limit bytes, at most [MaxMemory].
// For the cap to hold for the host too, instantiate under [WithMappedMemory].
func Capped(limit int64) wazero.RuntimeConfig {
	return wazero.NewRuntimeConfig().WithMemoryLimitPages(uint32(limit / pageSize))
}
