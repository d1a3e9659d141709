package kernel

// from and upTo slice what may be absent. Cutting a slice to what a kernel will touch checks its bounds.
func from[T any](optional []T, start int) []T {
	if len(optional) == 0 {
		return nil
	}
	return optional[start:]
}

func upTo[T any](optional []T, end int) []T {
	if len(optional) == 0 {
		return nil
	}
	return optional[:end]
}

func valueOrZero(optional []float32, i int) float32 {
	if len(optional) == 0 {
		return 0
	}
	return optional[i]
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
