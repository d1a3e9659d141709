package mpi

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/pir/pir/internal/driver"
)

// collect does a collective by MPI's blocking calls, whose algorithms are the tuned ones. They cannot be cancelled,
// but the ops have made sure that the whole group is here.
func (l *link) collect(c *driver.Collective) {
	l.mu.Lock()
	defer l.mu.Unlock()
	communicator, isRoot := l.communicator(c.Group), c.Group[c.Root] == l.rank
	for piece := range pieces(*c, pieceBytes) {
		l.collectPiece(&piece, communicator, isRoot)
	}
}

func (l *link) collectPiece(c *driver.Collective, communicator uintptr, isRoot bool) {
	in, out, root := start(c.In), start(c.Out), uintptr(c.Root)
	size, bytes := uintptr(min(len(c.In), len(c.Out))), l.byteType()
	count, element, combiner := size/uintptr(c.DType.Size()), l.symbols[datatypes[c.DType]], l.symbols[combiners[c.Combiner]]
	switch c.Pattern {
	case driver.AllReduce:
		l.call("MPI_Allreduce", uintptr(in), uintptr(out), count, element, combiner, communicator)
	case driver.ReduceToRoot:
		if !isRoot {
			out = nil
		}
		l.call("MPI_Reduce", uintptr(in), uintptr(out), count, element, combiner, root, communicator)
	case driver.ReduceScatter:
		l.call("MPI_Reduce_scatter_block", uintptr(in), uintptr(out), count, element, combiner, communicator)
	case driver.BroadcastRoot:
		if isRoot {
			copy(c.Out, c.In)
		}
		l.call("MPI_Bcast", uintptr(out), size, bytes, root, communicator)
	case driver.ScatterRoot:
		l.call("MPI_Scatter", uintptr(in), size, bytes, uintptr(out), size, bytes, root, communicator)
	case driver.AllGather:
		l.call("MPI_Allgather", uintptr(in), size, bytes, uintptr(out), size, bytes, communicator)
	}
}

// communicator returns that of a group, in which each member's rank is its position. Only the members make it.
func (l *link) communicator(group []int) uintptr {
	if len(group) == l.size && slices.IsSorted(group) {
		return l.world()
	}
	key := fmt.Sprint(group)
	if known, ok := l.communicators[key]; ok {
		return known
	}
	members := make([]int32, len(group))
	for i, id := range group {
		members[i] = int32(id)
	}
	var everyone, some, made uintptr
	l.call("MPI_Comm_group", l.world(), uintptr(unsafe.Pointer(&everyone)))
	l.call("MPI_Group_incl", everyone, uintptr(len(members)), uintptr(unsafe.Pointer(&members[0])), uintptr(unsafe.Pointer(&some)))
	l.call("MPI_Comm_create_group", l.world(), some, groupTag, uintptr(unsafe.Pointer(&made)))
	l.call("MPI_Group_free", uintptr(unsafe.Pointer(&some)))
	l.call("MPI_Group_free", uintptr(unsafe.Pointer(&everyone)))
	l.communicators[key] = made
	return made
}
