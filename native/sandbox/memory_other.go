//go:build !unix

package sandbox

import "context"

// withMappedMemory leaves the guest's memory on Go's heap.
func withMappedMemory(ctx context.Context, _ int64) (_ context.Context, release func()) {
	return ctx, func() {}
}
