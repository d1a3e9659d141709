// Package reduce declares the ops that combine elements along axes: sums and their kin, norms,
// the positions of extremes, running totals and softmax.
package reduce

import (
	"slices"

	"github.com/pir/pir/core/internal/declare"
)

// Defs returns the family's declarations.
func Defs() []declare.Op { return slices.Concat(folds, moments, norms, positions, scans, softmaxes) }
