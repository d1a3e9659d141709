package linalg

// Each form of a factorization adds to the browser's download, so one serves every dtype there.
// In complex128 the imaginary parts of a real problem stay zero.
type (
	single = complex128
	double = complex128
)
