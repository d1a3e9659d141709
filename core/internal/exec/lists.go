package exec

import "slices"

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func mapped[S, D any](items []S, convert func(S) D) []D {
	converted := make([]D, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// itemOrZero serves an op that gives fewer results than it has, whose others are then absent.
func itemOrZero[T any](items []T, i int) (item T) {
	if i < len(items) {
		return items[i]
	}
	return item
}
