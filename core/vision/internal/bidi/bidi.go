// Package bidi puts right-to-left text, which a recognizer gives as it lies from left to right, in logical order.
package bidi

import (
	"slices"

	"golang.org/x/text/unicode/bidi"

	"github.com/pir/pir/internal/script"
)

// Logical reorders the pieces of a line, each of which has the direction of its first character, and mirrors the brackets
// that run from right to left. It applies the rules of Unicode's annex 9 for text without embeddings, which undo themselves.
// The package x/text has them too, but hides the levels that reordering needs.
func Logical[S ~[]E, E any](visual S, text func(*E) *string) S {
	classes, balance := make([]bidi.Class, len(visual)), 0
	for i := range visual {
		classes[i], balance = classOf(*text(&visual[i])), balance+script.Leftwards(*text(&visual[i]))
	}
	if !slices.Contains(classes, bidi.R) {
		return visual
	}
	base := bidi.R
	if balance < 0 {
		base = bidi.L
	}
	resolveNumbers(classes, base)
	resolveNeutrals(classes, base)

	logical := slices.Clone(visual)
	for i, class := range classes {
		if class == bidi.R {
			*text(&logical[i]) = mirrored(*text(&logical[i]))
		}
	}
	reverse := func(from, to int) { slices.Reverse(logical[from:to]) }
	if base == bidi.R {
		eachRun(classes, func(c bidi.Class) bool { return c != bidi.R }, reverse)
		slices.Reverse(logical)
	} else {
		eachRun(classes, func(c bidi.Class) bool { return c == bidi.EN }, reverse)
		eachRun(classes, func(c bidi.Class) bool { return c != bidi.L }, reverse)
	}
	return logical
}

// classOf keeps apart only letters of either direction, digits, what joins or flanks digits, and neutrals.
func classOf(text string) bidi.Class {
	if text == "" {
		return bidi.ON
	}
	switch properties, _ := bidi.LookupString(text); properties.Class() {
	case bidi.R, bidi.AL:
		return bidi.R
	case bidi.EN, bidi.AN:
		return bidi.EN
	case bidi.CS, bidi.ES:
		return bidi.CS
	case bidi.L, bidi.ET:
		return properties.Class()
	default:
		return bidi.ON
	}
}

// resolveNumbers makes separators and units part of their number, and a number part of the left-to-right text before it.
func resolveNumbers(classes []bidi.Class, base bidi.Class) {
	isDigit := func(i int) bool { return i >= 0 && i < len(classes) && classes[i] == bidi.EN }
	for i, class := range classes {
		if class == bidi.CS && isDigit(i-1) && isDigit(i+1) {
			classes[i] = bidi.EN
		}
	}
	eachRun(classes, func(c bidi.Class) bool { return c == bidi.ET }, func(from, to int) {
		if isDigit(from-1) || isDigit(to) {
			fill(classes[from:to], bidi.EN)
		}
	})
	letter := base
	for i, class := range classes {
		if class == bidi.L || class == bidi.R {
			letter = class
		} else if class == bidi.EN && letter == bidi.L {
			classes[i] = bidi.L
		}
	}
}

// resolveNeutrals gives spaces and punctuation the direction of both their neighbours, or else the line's.
func resolveNeutrals(classes []bidi.Class, base bidi.Class) {
	direction := func(i int) bidi.Class {
		switch {
		case i < 0 || i == len(classes):
			return base
		case classes[i] == bidi.L:
			return bidi.L
		}
		return bidi.R
	}
	eachRun(classes, func(c bidi.Class) bool { return c != bidi.L && c != bidi.R && c != bidi.EN }, func(from, to int) {
		if direction(from-1) == direction(to) {
			fill(classes[from:to], direction(to))
		} else {
			fill(classes[from:to], base)
		}
	})
}

func eachRun(classes []bidi.Class, member func(bidi.Class) bool, visit func(from, to int)) {
	for from := 0; from < len(classes); from++ {
		to := from
		for to < len(classes) && member(classes[to]) {
			to++
		}
		if to > from {
			visit(from, to)
			from = to
		}
	}
}

func fill(classes []bidi.Class, class bidi.Class) {
	for i := range classes {
		classes[i] = class
	}
}

var mirrors = map[string]string{"(": ")", ")": "(", "[": "]", "]": "[", "{": "}", "}": "{", "<": ">", ">": "<", "«": "»", "»": "«"}

func mirrored(text string) string {
	if mirror, ok := mirrors[text]; ok {
		return mirror
	}
	return text
}
