package bidi_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core/vision/internal/bidi"
)

// hebrew stands in for the capitals, as in the examples of Unicode's annex 9, so that the cases can be read.
func hebrew(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return 'א' + r - 'A'
		}
		return r
	}, text)
}

func TestLogical(t *testing.T) {
	for visual, want := range map[string]string{
		"plain (text) 12":           "plain (text) 12",
		"25 MOOR":                   "ROOM 25",
		".SYAD 30 25 NI":            "IN 25 30 DAYS.",
		"WON 1,250.75 STSOC TI":     "IT COSTS 1,250.75 NOW",
		"FFO 15% TEG":               "GET 15% OFF",
		"YADOT linux 6 LLATSNI":     "INSTALL linux 6 TODAY",
		"EREH (ETON) A":             "A (NOTE) HERE",
		"he said OLLEH and left":    "he said HELLO and left",
		"see the EERHT 12 ENO here": "see the ONE 12 THREE here",
	} {
		pieces := strings.Split(hebrew(visual), "")
		before := slices.Clone(pieces)
		assert.Equal(t, hebrew(want), strings.Join(bidi.Logical(pieces, func(s *string) *string { return s }), ""), visual)
		assert.Equal(t, before, pieces)
	}
}
