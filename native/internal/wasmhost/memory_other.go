//go:build !unix

package wasmhost

import "context"

// WithMappedMemory leaves a guest's memory on Go's heap.
func WithMappedMemory(ctx context.Context) (_ context.Context, release func()) {
	return ctx, func() {}
}
