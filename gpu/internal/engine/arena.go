package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/pir/pir/gpu/internal/vk"
	"github.com/pir/pir/internal/driver"
)

// An arena is memory that all tasks use in turn. It comes in pieces, since drivers limit the size of one allocation.
type arena struct {
	pieces []*vk.Buffer
	// visible says that the host can see it.
	visible bool
	// version changes whenever a piece is replaced, which spoils the commands that name it.
	version int
}

// A spot is a place in one piece of an arena.
type spot struct {
	piece int
	driver.Place
}

func (a *arena) at(s spot) vk.Range { return within(a.pieces[s.piece], s.Place) }

// split deals places, none larger than limit, to pieces of at most that size, and returns the size of each.
// A piece is a window on the places' range. One that crosses its end goes to a later piece, so windows may overlap.
func split[K comparable](places map[K]driver.Place, limit int) (spots map[K]spot, sizes []int) {
	spots = make(map[K]spot, len(places))
	left := slices.SortedFunc(maps.Keys(places), func(a, b K) int { return cmp.Compare(places[a].Offset, places[b].Offset) })
	for len(left) > 0 {
		start, size := places[left[0]].Offset, driver.BatchAlignment
		limit := max(limit, aligned(places[left[0]].Size)) // so that a place that is too large fails as it is allocated
		left = slices.DeleteFunc(left, func(key K) bool {
			place := places[key]
			place.Offset -= start
			end := place.Offset + aligned(place.Size)
			if end <= limit {
				spots[key], size = spot{len(sizes), place}, max(size, end)
			}
			return end <= limit
		})
		sizes = append(sizes, size)
	}
	return spots, sizes
}

// grow replaces the pieces of an arena that are smaller than these sizes. If one cannot be had, it frees them all.
func (e *Engine) grow(a *arena, sizes []int) (err error) {
	a.pieces = append(a.pieces, make([]*vk.Buffer, max(len(sizes)-len(a.pieces), 0))...)
	for i, size := range sizes {
		if old := a.pieces[i]; old != nil {
			if old.Size >= size {
				continue
			}
			old.Destroy()
		}
		a.version++
		if a.pieces[i], err = e.allocate(size, a.visible); err != nil {
			a.free()
			return err
		}
	}
	return nil
}

func (a *arena) free() {
	for _, piece := range a.pieces {
		if piece != nil {
			piece.Destroy()
		}
	}
	a.pieces = nil
}

func (a *arena) each(do func(*vk.Buffer) error) (err error) {
	for _, piece := range a.pieces {
		err = errors.Join(err, do(piece))
	}
	return err
}
