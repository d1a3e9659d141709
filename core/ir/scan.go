package ir

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseError is an error at one place in a program's text.
type ParseError struct {
	// Line and Column count from 1. A column is a character.
	Line, Column int
	// Source is the line itself.
	Source string
	Err    error
}

// Error gives the place and the cause, and below them the line, or its part around the place, with a mark.
func (e *ParseError) Error() string {
	const reach = 120
	line := []rune(strings.ReplaceAll(e.Source, "\t", " "))
	at := min(e.Column-1, len(line))
	before, after := string(line[max(at-reach, 0):at]), string(line[at:min(at+reach, len(line))])
	if at > reach {
		before = "..." + before
	}
	if at+reach < len(line) {
		after += "..."
	}
	margin := strings.Repeat(" ", utf8.RuneCountInString(before))
	return fmt.Sprintf("line %d, column %d: %v\n%s%s\n%s^", e.Line, e.Column, e.Err, before, after, margin)
}

// Unwrap returns the cause.
func (e *ParseError) Unwrap() error { return e.Err }

// scanner moves through text, and always rests at the start of a token. It reports an error by panicking
// with a *ParseError, which [Parse] recovers.
type scanner struct {
	text string
	pos  int
	// newLine says that the next token is not on the line of the last.
	newLine     bool
	lastEnd     int // where the last token ends
	linesPassed int
}

func (s *scanner) rest() string { return s.text[s.pos:] }

// advance passes n bytes, and then spaces and comments.
func (s *scanner) advance(n int) {
	s.pos += n
	s.lastEnd, s.newLine = s.pos, false
	for s.pos < len(s.text) {
		switch c := s.text[s.pos]; {
		case c == '\n':
			s.newLine = true
			s.linesPassed++
			s.pos++
		case c == ' ' || c == '\t' || c == '\r':
			s.pos++
		case c == '#' || s.sees("//"):
			comment, _, _ := strings.Cut(s.rest(), "\n")
			s.pos += len(comment)
		default:
			return
		}
	}
}

func (s *scanner) sees(token string) bool { return strings.HasPrefix(s.rest(), token) }

func (s *scanner) accept(token string) bool {
	if !s.sees(token) {
		return false
	}
	s.advance(len(token))
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.want(strconv.Quote(token))
	}
}

// list reads items between commas, up to and with the closer.
func (s *scanner) list(closer string, item func()) {
	for !s.accept(closer) {
		if closer != "=" && s.seesNextOp() {
			s.want(strconv.Quote(closer))
		}
		item()
		if !s.accept(",") && !s.sees(closer) {
			s.want("a comma or " + strconv.Quote(closer))
		}
	}
}

// seesNextOp reports whether a line with an op starts here. If anything else was wanted, the line before is unfinished.
func (s *scanner) seesNextOp() bool {
	if !s.newLine {
		return false
	}
	line, _, _ := strings.Cut(s.rest(), "\n")
	if name, err := strconv.QuotedPrefix(line); err == nil {
		return strings.HasPrefix(strings.TrimSpace(line[len(name):]), "(")
	}
	results, name, _ := strings.Cut(line, "=")
	listsResults := s.sees("(") || s.sees("%") && !strings.Contains(results, ")")
	return listsResults && strings.HasPrefix(strings.TrimSpace(name), `"`)
}

// wordLength returns the length of the name or number at the start of text.
func wordLength(text string) int {
	for i := range len(text) {
		c := text[i]
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && strings.IndexByte("_.+-?", c) < 0 {
			return i
		}
	}
	return len(text)
}

// peekWord returns the next token if that is a name or a number, or else "".
func (s *scanner) peekWord() string { return s.rest()[:wordLength(s.rest())] }

func (s *scanner) word(what string) string {
	word := s.peekWord()
	if word == "" {
		s.want(what)
	}
	s.advance(len(word))
	return word
}

func (s *scanner) quoted(what string) string {
	if !s.sees(`"`) {
		s.want(what)
	}
	token, err := strconv.QuotedPrefix(s.rest())
	if err != nil {
		s.fail(s.pos, "this string is not closed on its line, or has an invalid escape")
	}
	text, _ := strconv.Unquote(token)
	s.advance(len(token))
	return text
}

// want fails at the next token or, if something is missing from the end of a line, there.
func (s *scanner) want(what string) {
	switch {
	case s.pos == len(s.text):
		s.fail(s.lastEnd, "the text ends here, want %s", what)
	case s.seesNextOp(), s.newLine && s.sees("}"):
		s.fail(s.lastEnd, "the line ends here, want %s", what)
	}
	s.found(what)
}

// found fails at the next token.
func (s *scanner) found(what string) {
	_, size := utf8.DecodeRuneInString(s.rest())
	if size == 0 {
		s.fail(s.pos, "the text ends here, want %s", what)
	}
	s.fail(s.pos, "found %.40q, want %s", s.rest()[:max(size, len(s.peekWord()))], what)
}

func (s *scanner) fail(pos int, format string, args ...any) {
	panic(s.errorAt(pos, fmt.Errorf(format, args...)))
}

func (s *scanner) errorAt(pos int, err error) *ParseError {
	start := strings.LastIndexByte(s.text[:pos], '\n') + 1
	line, _, _ := strings.Cut(s.text[start:], "\n")
	return &ParseError{
		Line:   1 + strings.Count(s.text[:start], "\n"),
		Column: 1 + utf8.RuneCountInString(s.text[start:pos]),
		Source: strings.TrimSuffix(line, "\r"),
		Err:    err,
	}
}
