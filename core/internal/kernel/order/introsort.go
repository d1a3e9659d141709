package order

import (
	"math/bits"

	"github.com/pir/pir/core/internal/parallel"
)

// Paddle leaves the order of equal elements, and that of an unsorted topk, to GCC's C++ library. A model's answer
// can depend on it, as where many boxes have one score, so this file takes the steps of that library's
// introsort, introselect and heap. All take O(n log n) at worst.

// Sort is std::sort.
func Sort(m *parallel.Meter, lane []Entry) { introsort(m, lane, depthLimit(lane)) }

// FewIn says that Paddle's topk takes a heap to choose fewer than one in so many.
const FewIn = 64

// Smallest returns the k first entries of the sorted lane, which it spoils. Unless they are to be sorted,
// only the last of them need be in its place.
func Smallest(m *parallel.Meter, lane []Entry, k int, sorted bool) []Entry {
	if k*FewIn < len(lane) {
		selectByHeap(m, lane, k)
		sortHeap(m, lane[:k])
		return lane[:k]
	}
	introselect(m, lane, k-1)
	if sorted {
		Sort(m, lane[:k-1])
	}
	return lane[:k]
}

// depthLimit is the number of partitions after which the pivots count as unlucky, and a heap takes over.
func depthLimit(lane []Entry) int { return 2 * (bits.Len(uint(len(lane))) - 1) }

func introsort(m *parallel.Meter, lane []Entry, depth int) {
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
func introselect(m *parallel.Meter, lane []Entry, place int) {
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
func partition(m *parallel.Meter, lane []Entry) int {
	middle := medianOf(lane, 1, len(lane)/2, len(lane)-1)
	lane[0], lane[middle] = lane[middle], lane[0]
	pivot := lane[0].Key
	m.Spend(len(lane))
	for low, high := 1, len(lane)-1; ; low, high = low+1, high-1 {
		m.Spend(1)
		for lane[low].Key < pivot {
			low++
		}
		for lane[high].Key > pivot {
			high--
		}
		if low >= high {
			return low
		}
		lane[low], lane[high] = lane[high], lane[low]
	}
}

func medianOf(lane []Entry, a, b, c int) int {
	if lane[a].Key >= lane[b].Key {
		a, b = b, a
	}
	switch {
	case lane[b].Key < lane[c].Key:
		return b
	case lane[a].Key < lane[c].Key:
		return c
	}
	return a
}

func insertionSort(lane []Entry) {
	for i, e := range lane {
		for ; i > 0 && e.Key < lane[i-1].Key; i-- {
			lane[i] = lane[i-1]
		}
		lane[i] = e
	}
}

// selectByHeap brings the k least entries to the front, as a heap with the greatest of them first.
func selectByHeap(m *parallel.Meter, lane []Entry, k int) {
	heap := lane[:k]
	for parent := k/2 - 1; parent >= 0; parent-- {
		m.Spend(1)
		replaceInHeap(heap, parent, heap[parent])
	}
	for i := k; i < len(lane); i++ {
		m.Spend(1)
		if e := lane[i]; e.Key < heap[0].Key {
			lane[i] = heap[0]
			replaceInHeap(heap, 0, e)
		}
	}
}

func sortHeap(m *parallel.Meter, heap []Entry) {
	for last := len(heap) - 1; last > 0; last-- {
		m.Spend(1)
		e := heap[last]
		heap[last] = heap[0]
		replaceInHeap(heap[:last], 0, e)
	}
}

// replaceInHeap puts e in place of the entry at top: the hole sinks to a leaf, and e rises from there.
func replaceInHeap(heap []Entry, top int, e Entry) {
	hole := top
	for child := 2*hole + 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].Key >= heap[child].Key {
			child++
		}
		heap[hole], hole = heap[child], child
	}
	for parent := (hole - 1) / 2; hole > top && heap[parent].Key < e.Key; parent = (hole - 1) / 2 {
		heap[hole], hole = heap[parent], parent
	}
	heap[hole] = e
}
