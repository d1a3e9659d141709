package index

import (
	"math/bits"

	"github.com/pir/pir/core/internal/rules/pace"
)

// Paddle leaves the order of equal elements, and that of an unsorted topk, to GCC's C++ library. A model's answer
// can depend on it, as where many boxes have one score, so this file takes the steps of that library's
// introsort, introselect and heap. All take O(n log n) at worst.

// sortLane is std::sort.
func sortLane(m *pace.Meter, lane []entry) { introsort(m, lane, depthLimit(lane)) }

// Paddle's topk takes a heap to choose fewer than one in so many.
const fewIn = 64

// smallest returns the k first entries of the sorted lane, which it spoils. Unless they are to be sorted,
// only the last of them need be in its place.
func smallest(m *pace.Meter, lane []entry, k int, sorted bool) []entry {
	if k*fewIn < len(lane) {
		selectByHeap(m, lane, k)
		sortHeap(m, lane[:k])
		return lane[:k]
	}
	introselect(m, lane, k-1)
	if sorted {
		sortLane(m, lane[:k-1])
	}
	return lane[:k]
}

// depthLimit is the number of partitions after which the pivots count as unlucky, and a heap takes over.
func depthLimit(lane []entry) int { return 2 * (bits.Len(uint(len(lane))) - 1) }

func introsort(m *pace.Meter, lane []entry, depth int) {
	const short = 16
	for ; len(lane) > short; depth-- {
		if depth == 0 {
			selectByHeap(m, lane, len(lane))
			sortHeap(m, lane)
			return
		}
		cut := partition(m, lane)
		introsort(m, lane[cut:], depth-1)
		lane = lane[:cut]
	}
	insertionSort(lane)
}

// introselect puts one entry in its sorted place, with none greater before it and none less after it.
func introselect(m *pace.Meter, lane []entry, place int) {
	const short = 3
	for depth := depthLimit(lane); len(lane) > short; depth-- {
		if depth == 0 {
			selectByHeap(m, lane, place+1)
			lane[0], lane[place] = lane[place], lane[0]
			return
		}
		if cut := partition(m, lane); cut <= place {
			lane, place = lane[cut:], place-cut
		} else {
			lane = lane[:cut]
		}
	}
	insertionSort(lane)
}

// partition divides a lane around the median of three of its keys, and returns where the upper part starts.
func partition(m *pace.Meter, lane []entry) int {
	middle := medianOf(lane, 1, len(lane)/2, len(lane)-1)
	lane[0], lane[middle] = lane[middle], lane[0]
	pivot := lane[0].key
	m.Spend(len(lane))
	for low, high := 1, len(lane)-1; ; low, high = low+1, high-1 {
		m.Spend(1)
		for lane[low].key < pivot {
			low++
		}
		for lane[high].key > pivot {
			high--
		}
		if low >= high {
			return low
		}
		lane[low], lane[high] = lane[high], lane[low]
	}
}

func medianOf(lane []entry, a, b, c int) int {
	if lane[a].key >= lane[b].key {
		a, b = b, a
	}
	switch {
	case lane[b].key < lane[c].key:
		return b
	case lane[a].key < lane[c].key:
		return c
	}
	return a
}

func insertionSort(lane []entry) {
	for i, e := range lane {
		for ; i > 0 && e.key < lane[i-1].key; i-- {
			lane[i] = lane[i-1]
		}
		lane[i] = e
	}
}

// selectByHeap brings the k least entries to the front, as a heap with the greatest of them first.
func selectByHeap(m *pace.Meter, lane []entry, k int) {
	heap := lane[:k]
	for parent := k/2 - 1; parent >= 0; parent-- {
		m.Spend(1)
		replaceInHeap(heap, parent, heap[parent])
	}
	for i := k; i < len(lane); i++ {
		m.Spend(1)
		if e := lane[i]; e.key < heap[0].key {
			lane[i] = heap[0]
			replaceInHeap(heap, 0, e)
		}
	}
}

func sortHeap(m *pace.Meter, heap []entry) {
	for last := len(heap) - 1; last > 0; last-- {
		m.Spend(1)
		e := heap[last]
		heap[last] = heap[0]
		replaceInHeap(heap[:last], 0, e)
	}
}

// replaceInHeap puts e in place of the entry at top: the hole sinks to a leaf, and e rises from there.
func replaceInHeap(heap []entry, top int, e entry) {
	hole := top
	for child := 2*hole + 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].key >= heap[child].key {
			child++
		}
		heap[hole], hole = heap[child], child
	}
	for parent := (hole - 1) / 2; hole > top && heap[parent].key < e.key; parent = (hole - 1) / 2 {
		heap[hole], hole = heap[parent], parent
	}
	heap[hole] = e
}
