package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pir/pir/internal/script"
)

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// isSpaceless reports whether a character is of a script that puts no space between words, or is its punctuation.
func isSpaceless(r rune) bool {
	const firstMark, lastMark, firstWide, lastWide = 0x3000, 0x303F, 0xFF00, 0xFF65
	return script.IsSpaceless(r) || firstMark <= r && r <= lastMark || firstWide <= r && r <= lastWide
}

// isProse reports whether a line has enough real words to be a part of a sentence, and not a label or a formula.
func isProse(text string) bool {
	words := 0
	for word := range strings.FieldsSeq(text) {
		if letters := script.Count(word, unicode.IsLetter); letters >= 3 && letters+1 >= utf8.RuneCountInString(word) {
			words++
		}
	}
	return words >= 5 || script.Count(text, script.IsIdeograph) >= 12
}

func endsSentence(text string) bool {
	return strings.ContainsRune(".!?:。！？：…؟।", lastRune(strings.TrimRight(text, `"'”’)）»」`)))
}

// mayContinue reports whether a text can be the middle of a sentence.
func mayContinue(text string) bool {
	return !unicode.IsUpper(firstRune(text)) && unicode.In(firstRune(text), unicode.Letter, unicode.Digit)
}

// joinLines makes running text of lines. A hyphen at a line's end goes, unless it is one of a compound's.
func joinLines(lines ...string) string {
	var text strings.Builder
	for i, line := range lines {
		if i == len(lines)-1 {
			text.WriteString(line)
			break
		}
		next := lines[i+1]
		stem := strings.TrimRight(line, "-‐\u00ad")
		switch broken := stem != line && unicode.IsLetter(lastRune(stem)); {
		case broken && (lastRune(line) == '\u00ad' || unicode.IsLower(firstRune(next)) && !isCompound(stem, next, lines)):
			text.WriteString(stem)
		case broken, isSpaceless(lastRune(line)), isSpaceless(firstRune(next)):
			text.WriteString(line)
		default:
			text.WriteString(line + " ")
		}
	}
	return text.String()
}

// isCompound reports whether the word that is broken between stem and next has a hyphen of its own there:
// it has others, it starts with an abbreviation, or it stands unbroken with one in some line.
func isCompound(stem, next string, lines []string) bool {
	head := stem[strings.LastIndexByte(stem, ' ')+1:]
	tail, _, _ := strings.Cut(next, " ")
	if strings.Contains(head+strings.TrimRight(tail, "-"), "-") || unicode.IsUpper(lastRune(head)) {
		return true
	}
	return strings.Contains(strings.Join(lines, "\n"), head+"-"+strings.TrimRightFunc(tail, unicode.IsPunct))
}

func textOf(pieces []piece) string {
	lines := make([]string, len(pieces))
	for i, p := range pieces {
		lines[i] = p.Text
	}
	return joinLines(lines...)
}

const bullets = "•◦▪▫‣⁃●○■□◆◇➢➤►✓·\uf0b7\uf0a7" // Word's PDFs use the last two

// listMarker parts the start of a list item from its text. A bullet's marker is "-". It returns "" for any other line.
func listMarker(text string) (marker, rest string) {
	first, size := utf8.DecodeRuneInString(text)
	if strings.ContainsRune(bullets, first) || strings.ContainsRune("-–*", first) && strings.HasPrefix(text[size:], " ") {
		return "-", strings.TrimSpace(text[size:])
	}
	body := strings.TrimLeft(text, "(（")
	end := strings.IndexAny(body, ".)）、")
	if end < 1 || end > 3 {
		return "", text
	}
	closer, size := utf8.DecodeRuneInString(body[end:])
	label, rest := body[:end], body[end+size:]
	numbered := strings.Trim(label, "0123456789") == "" && len(label) < 3
	lettered := closer != '.' && (len(label) == 1 && unicode.IsLower(rune(label[0])) || strings.Trim(label, "ivx") == "")
	if !numbered && !lettered || rest == "" || unicode.IsDigit(firstRune(rest)) {
		return "", text
	}
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

func hasMathematics(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Sm, unicode.Greek) })
}
