package op

import (
	"fmt"

	"github.com/pir/pir/core/internal/memory"
	"github.com/pir/pir/core/ir"
)

const (
	// maxElements bounds a type. It is far above any tensor, since a table on other machines has a type too.
	maxElements = 1 << 48
	// manyTypes is the length from which a list of types counts, since a short op such as split can give a long one.
	manyTypes = 8
	// bytesPerType is about the size of a value with its type.
	bytesPerType = 256
	// scratchPerElement is the bytes that a host kernel may take for itself for each element that it reads or
	// writes: enough for an index and a key.
	scratchPerElement = 16
)

// extent returns the size of the largest result or empty operand, with each empty dimension counted as one:
// a kernel's scratch may follow the other dimensions.
func (c *Call) extent() int {
	largest := 0
	for _, t := range c.resultTypes {
		largest = max(largest, extent(t))
	}
	for _, t := range c.types {
		if t.Shape.Len() == 0 {
			largest = max(largest, extent(t))
		}
	}
	return largest
}

// extent multiplies the dimensions that are neither empty nor unknown. It stops just past maxElements.
func extent(t ir.Type) int {
	product := 1
	for _, d := range t.Shape {
		if d > maxElements/product {
			return maxElements + 1
		}
		product *= max(d, 1)
	}
	return product
}

// checkSizes refuses types on whose sizes arithmetic could overflow, and lists that memory cannot hold.
func checkSizes(types []ir.Type) error {
	for _, t := range types {
		if extent(t) > maxElements {
			return fmt.Errorf("a result of shape %v is past the limit of %d elements", t.Shape, maxElements)
		}
		if err := checkSizes(t.Items); err != nil {
			return err
		}
	}
	if len(types) < manyTypes {
		return nil
	}
	return memory.Check(len(types) * bytesPerType)
}
