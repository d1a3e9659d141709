// Package script answers what both OCR and page analysis ask of a text's characters.
package script

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// Count returns how many of a text's characters are of some kind.
func Count(text string, is func(rune) bool) (n int) {
	for _, r := range text {
		if is(r) {
			n++
		}
	}
	return n
}

// IsNumber reports whether a text has digits, and no more letters than those, or is the dash that stands for none in a table.
func IsNumber(text string) bool {
	digits := Count(text, unicode.IsDigit)
	return digits > 0 && digits >= Count(text, unicode.IsLetter) || IsDash(text)
}

// IsDash reports whether a text is nothing but dashes.
func IsDash(text string) bool { return text != "" && strings.Trim(text, "-–—−") == "" }

// IsIdeograph reports whether a character is Chinese or Japanese, and so fills a square.
func IsIdeograph(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

// IsSpaceless reports whether a character is of a script that puts no space between words.
func IsSpaceless(r rune) bool {
	return IsIdeograph(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// Leftwards returns how many more of the letters of a text run from right to left than the other way.
func Leftwards(text string) (balance int) {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.R, bidi.AL:
			balance++
		case bidi.L:
			balance--
		default:
		}
	}
	return balance
}
