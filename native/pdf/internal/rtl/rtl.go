// Package rtl converts a word of a right-to-left script between the order in which it is read and that in which it stands on a page.
package rtl

import (
	"slices"

	"golang.org/x/text/unicode/bidi"
)

func class(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

func rightToLeft(r rune) bool { return class(r) == bidi.R || class(r) == bidi.AL }

func leftToRight(r rune) bool {
	return class(r) == bidi.L || class(r) == bidi.EN || class(r) == bidi.AN
}

// Has reports whether a word has a right-to-left letter.
func Has(word []rune) bool { return slices.ContainsFunc(word, rightToLeft) }

// Reorder turns either order into the other, in place. Numbers and Latin letters within the word keep theirs.
func Reorder(word []rune) {
	if !Has(word) {
		return
	}
	slices.Reverse(word)
	for start := 0; start < len(word); start++ {
		if !leftToRight(word[start]) {
			continue
		}
		last := start
		for i := start; i < len(word) && !rightToLeft(word[i]); i++ {
			if leftToRight(word[i]) {
				last = i
			}
		}
		slices.Reverse(word[start : last+1])
		start = last
	}
}
