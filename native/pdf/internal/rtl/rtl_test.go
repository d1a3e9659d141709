package rtl_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/native/pdf/internal/rtl"
)

func TestReorderKeepsNumbersAndUndoesItself(t *testing.T) {
	for logical, visual := range map[string]string{"abc": "abc", "\u05d0\u05d1.": ".\u05d1\u05d0", "\u05d0-12.5\u05d1": "\u05d112.5-\u05d0"} {
		word := []rune(logical)
		rtl.Reorder(word)
		assert.Equal(t, visual, string(word))
		rtl.Reorder(word)
		assert.Equal(t, logical, string(word))
	}
}
