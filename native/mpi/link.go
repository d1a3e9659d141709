package mpi

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/pir/pir/internal/driver"
)

// link is MPI, started. Its lock makes the calls one at a time, as MPI_THREAD_SERIALIZED asks.
// No call's result is looked at: under the default error handler, one that fails ends the job with MPI's own message.
type link struct {
	*library
	rank, size int

	mu sync.Mutex
	// posted holds the sends that are under way, and so keeps their memory alive.
	posted        []*request
	communicators map[string]uintptr // by group
}

type request struct {
	handle uintptr
	data   []byte
}

// Constants of Open MPI's mpi.h.
const (
	threadSerialized = 2
	anySource        = ^uintptr(0) // -1
	ignoreStatus     = 0
)

// status is MPI_Status.
type status struct {
	source, tag, err, _ int32
	_                   uintptr
}

// The tags in use. Envelopes take two.
const (
	bodyTag = iota
	groupTag
	envelopeTag
)

// pieceBytes is the most that one call moves, since MPI counts in 32 bits.
var pieceBytes = 1 << 30

func (l *link) start() error {
	var provided, rank, size int32
	keepingSignals(func() { l.call("MPI_Init_thread", 0, 0, threadSerialized, uintptr(unsafe.Pointer(&provided))) })
	if provided < threadSerialized {
		return fmt.Errorf("this Open MPI has the thread level %d, want MPI_THREAD_SERIALIZED", provided)
	}
	l.call("MPI_Comm_rank", l.world(), uintptr(unsafe.Pointer(&rank)))
	l.call("MPI_Comm_size", l.world(), uintptr(unsafe.Pointer(&size)))
	l.rank, l.size, l.communicators = int(rank), int(size), map[string]uintptr{}
	return checkLauncher(l.size)
}

const abortTime = 200 * time.Millisecond

// abort kills every rank. While a call is stuck this process can only exit, which makes the launcher do that.
func (l *link) abort() {
	go func() {
		l.mu.Lock()
		l.call("MPI_Abort", l.world(), 1)
	}()
	time.Sleep(abortTime)
	os.Exit(1)
}

// letter is what one process tells another. It travels as an envelope, and then its body in pieces.
type letter struct {
	kind    kind
	channel driver.Channel
	culprit int // the rank that failed
	body    []byte
}

type kind uint32

const (
	message kind = iota
	failure      // the body is the error's text
	ended        // its sender's function has returned
	closed       // its sender takes no part in this job, or any later one
	probing      // the body is a probe
)

type envelope struct {
	kind    kind
	channel driver.Channel
	culprit int64
	length  int64
}

func (e *envelope) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(e)), unsafe.Sizeof(*e)) }

// send starts a letter on its way. MPI keeps the messages between two ranks with one tag in order.
func (l *link) send(to, tag int, sent letter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.post(to, tag, (&envelope{sent.kind, sent.channel, int64(sent.culprit), int64(len(sent.body))}).bytes())
	for piece := range slices.Chunk(sent.body, pieceBytes) {
		l.post(to, bodyTag, piece)
	}
}

func (l *link) post(to, tag int, data []byte) {
	r := &request{data: data}
	l.call("MPI_Isend", uintptr(start(data)), uintptr(len(data)), l.byteType(), uintptr(to), uintptr(tag), l.world(), uintptr(unsafe.Pointer(&r.handle)))
	l.posted = append(l.posted, r)
}

// sending lets go of the oldest sends that are done, and reports whether any are left.
func (l *link) sending() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.posted) > 0 {
		var done int32
		if l.call("MPI_Test", uintptr(unsafe.Pointer(&l.posted[0].handle)), uintptr(unsafe.Pointer(&done)), ignoreStatus); done == 0 {
			return true
		}
		l.posted[0], l.posted = nil, l.posted[1:]
	}
	return false
}

// receive returns a letter if one has come.
func (l *link) receive(tag int) (from int, received letter, arrived bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found int32
	var probed status
	if l.call("MPI_Iprobe", anySource, uintptr(tag), l.world(), uintptr(unsafe.Pointer(&found)), uintptr(unsafe.Pointer(&probed))); found == 0 {
		return 0, letter{}, false
	}
	var e envelope
	from = int(probed.source)
	l.fill(e.bytes(), from, tag)
	body := make([]byte, e.length)
	for piece := range slices.Chunk(body, pieceBytes) {
		l.fill(piece, from, bodyTag)
	}
	return from, letter{e.kind, e.channel, int(e.culprit), body}, true
}

func (l *link) fill(data []byte, from, tag int) {
	l.call("MPI_Recv", uintptr(start(data)), uintptr(len(data)), l.byteType(), uintptr(from), uintptr(tag), l.world(), ignoreStatus)
}

func start(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }
