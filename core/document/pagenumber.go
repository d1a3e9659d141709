package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A pageNumber is a text that may be one.
type pageNumber struct {
	// total is the number of pages, or 0 if it is not given.
	value, total int
	// explicit says that the text can be nothing else, as "7" and "7/9" can.
	explicit bool
}

// parsePageNumber knows "7", "vii" and "7/9", and the explicit "- 7 -", "Page 7 of 9" and "第 7 页".
func parsePageNumber(text string) (n pageNumber, ok bool) {
	const ornaments = " -–—·•|"
	n.explicit = strings.ContainsRune(ornaments, firstRune(text)) && strings.ContainsRune(ornaments, lastRune(text))
	if n.explicit {
		text = strings.Trim(text, ornaments)
	}
	text = strings.ToLower(text)
	if n.value = romanValue(text); n.value > 0 {
		return n, true
	}
	numbers := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	words := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(" ,，", r) }), "")
	forms := [][]string{1: {"", "page", "p.", "seite", "第页"}, 2: {"/", "of", "page/", "pageof", "seitevon", "第页共页", "第页/共页"}}
	if len(numbers) >= len(forms) || !slices.Contains(forms[len(numbers)], words) {
		return n, false
	}
	n.value, n.explicit = decimalValue(numbers[0]), n.explicit || !slices.Contains([]string{"", "/", "of"}, words)
	if len(numbers) == 2 {
		n.total = decimalValue(numbers[1])
	}
	return n, n.value < 1000
}

// decimalValue reads the digits of any script. Unicode keeps each set in order, and next to no other but for mathematical ones.
func decimalValue(digits string) int {
	value, _ := strconv.Atoi(strings.Map(func(r rune) rune { // one that is too long gives the largest int
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, digits))
	return value
}

// romanValue returns that of a numeral below 40 in lower case, or 0.
func romanValue(text string) int {
	rest := strings.TrimLeft(text, "x")
	tens, units := len(text)-len(rest), slices.Index([]string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}, rest)
	if tens > 3 || units < 0 {
		return 0
	}
	return 10*tens + units
}
