package attrconv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
)

func TestAttributesAreReadAtAnyWidth(t *testing.T) {
	for _, attr := range []ir.Attr{ir.Int32(2), ir.IntArray{2}, ir.Array{ir.Float64(2)}} {
		ints, ok := attrconv.Ints(attr)
		assert.True(t, ok)
		assert.Equal(t, []int{2}, ints)
	}
	for _, attr := range []ir.Attr{nil, ir.String("2"), ir.Array{ir.Place{}}} {
		_, ok := attrconv.Floats(attr)
		assert.False(t, ok)
	}
}
