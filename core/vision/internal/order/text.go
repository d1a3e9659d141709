package order

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/internal/script"
)

// isWordy reports whether a text could be a full line of prose: several words, or as much in a script without spaces.
func isWordy(text string) bool {
	letters, digits := script.Count(text, unicode.IsLetter), script.Count(text, unicode.IsDigit)
	spaceless := strings.ContainsFunc(text, script.IsSpaceless)
	return letters > 2*digits && (spaceless && letters >= 6 || letters >= 10 && strings.Contains(strings.TrimSpace(text), " "))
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
