package order

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// isWordy reports whether a text could be a full line of prose: several words, or as much in a script without spaces.
func isWordy(text string) bool {
	letters, digits := count(text)
	spaceless := strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	})
	return letters > 2*digits && (spaceless && letters >= 6 || letters >= 10 && strings.Contains(strings.TrimSpace(text), " "))
}

func isNumber(text string) bool {
	letters, digits := count(text)
	return digits > 0 && digits >= letters
}

func isLabel(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	return last == ':' || last == '：'
}

func startsLower(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return unicode.IsLower(first)
}

func startsCaseless(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return unicode.Is(unicode.Lo, first)
}

func count(text string) (letters, digits int) {
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
		} else if unicode.IsDigit(r) {
			digits++
		}
	}
	return letters, digits
}
