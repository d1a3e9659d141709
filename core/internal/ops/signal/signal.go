// Package signal declares the Fourier transforms, and the ops that cut a signal into frames and join them again.
package signal

import "github.com/pir/pir/core/internal/declare"

// Defs returns the family's declarations.
func Defs() []declare.Op { return []declare.Op{fftC2C, fftR2C, fftC2R, stft, frame, overlapAdd} }
