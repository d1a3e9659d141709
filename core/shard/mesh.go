package shard

import (
	"fmt"

	"github.com/pir/pir/core/tensor"
)

// Limits on a mesh.
const (
	maxDimensions = 8
	maxRanks      = 1 << 16
)

// Mesh arranges ranks in a grid, in row-major order: Mesh{2, 3} has the rows 0 1 2 and 3 4 5.
type Mesh []int

// Size returns the number of ranks, or 0 if the mesh is not a valid one.
func (m Mesh) Size() int {
	size := 1
	for _, count := range m {
		if count < 1 || count > maxRanks/size {
			return 0
		}
		size *= count
	}
	if len(m) == 0 || len(m) > maxDimensions {
		return 0
	}
	return size
}

// Rings returns the ranks of each ring_id that the ranks' models may use, besides ring 0, which has them all:
// one ring for each line of the grid. A mesh of one dimension needs none.
func (m Mesh) Rings() map[int][]int {
	rings := map[int][]int{}
	for rank := range m.Size() {
		for dim, count := range m {
			if ring := (coordinate{m, rank}).ring(dim); count > 1 && ring != everyRank {
				rings[ring] = append(rings[ring], rank)
			}
		}
	}
	return rings
}

func (m Mesh) check(rank int) error {
	switch size := m.Size(); {
	case size == 0:
		return fmt.Errorf("the mesh is %v, want 1 to %d dimensions, and 1 to %d ranks", tensor.Shape(m), maxDimensions, maxRanks)
	case rank < 0 || rank >= size:
		return fmt.Errorf("the rank is %d, want 0 to %d for the mesh %v", rank, size-1, tensor.Shape(m))
	}
	return nil
}

// everyRank is the ring that needs no setting up.
const everyRank = 0

// coordinate is a rank's place in a mesh.
type coordinate struct {
	mesh Mesh
	rank int
}

// stride returns the distance between the ranks that are neighbours along a dimension.
func (at coordinate) stride(dim int) int { return tensor.Shape(at.mesh[dim+1:]).Len() }

// index returns the rank's position along a dimension.
func (at coordinate) index(dim int) int { return at.rank / at.stride(dim) % at.mesh[dim] }

// ring returns the ring_id of the ranks that differ from this one only along a dimension.
func (at coordinate) ring(dim int) int {
	size := at.mesh.Size()
	if at.mesh[dim] == size {
		return everyRank
	}
	first := at.rank - at.index(dim)*at.stride(dim)
	return 1 + dim*size + first
}

// part returns which piece this rank has, and of how many, of what is cut along the dimensions that cuts reports.
// An earlier dimension makes the coarser cut.
func (at coordinate) part(cuts func(dim int) bool) (index, count int) {
	count = 1
	for dim, size := range at.mesh {
		if cuts(dim) {
			index, count = index*size+at.index(dim), count*size
		}
	}
	return index, count
}
