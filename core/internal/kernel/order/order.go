// Package order sorts and selects as Paddle does, for steps and host kernels alike.
// Elements become integer keys that compare as they do, so that one sort serves every dtype.
package order

import (
	"math"

	"github.com/pir/pir/core/internal/parallel"
)

// An Entry is an element of a lane: a line of elements along one axis.
type Entry struct {
	Key      int64
	Position int
}

// NaN is the key of every NaN: as in Paddle, it sorts after infinity.
const NaN = math.MaxInt64

// Key returns the key of a float. Both zeros have the same.
func Key(value float64) int64 {
	bits := int64(math.Float64bits(value))
	magnitude, sign := bits&math.MaxInt64, bits>>63
	if magnitude > 0x7ff<<52 {
		return NaN
	}
	return magnitude ^ sign - sign
}

// Load fills a lane from the elements of x that lie stride apart.
func Load[T float32 | float64 | int32 | int64](m *parallel.Meter, lane []Entry, x []T, stride int, descending bool) {
	var flip int64
	if descending {
		flip = -1
	}
	for first := 0; first < len(lane); first += parallel.Interval {
		part := lane[first:min(len(lane), first+parallel.Interval)]
		for i := range part {
			value := x[(first+i)*stride]
			key := int64(value)
			if isFloat := T(1)/2 != 0; isFloat {
				key = Key(float64(value))
			}
			part[i] = Entry{key ^ flip, first + i}
		}
		m.Spend(len(part))
	}
}

// SortStably leaves equal keys in the order of their positions.
func SortStably(m *parallel.Meter, lane []Entry) {
	Sort(m, lane)
	for len(lane) > 1 {
		key, count := lane[0].Key, 1
		for count < len(lane) && lane[count].Key == key {
			count++
		}
		if ties := lane[:count]; count > 1 {
			for i := range ties {
				ties[i].Key = int64(ties[i].Position)
			}
			Sort(m, ties)
			for i := range ties {
				ties[i].Key = key
			}
		}
		m.Spend(count)
		lane = lane[count:]
	}
}
