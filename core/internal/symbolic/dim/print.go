package dim

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// String writes e as Python, or "?" if it is unknown.
func (e Expr) String() string {
	if !e.known {
		return "?"
	}
	return e.withRemainders().format()
}

func (e Expr) format() string {
	if a := e.atom(); a != nil {
		return a.text
	}
	all := slices.Clone(e.terms)
	if e.constant != 0 || len(all) == 0 {
		all = append(all, term{coefficient: e.constant})
	}
	slices.SortStableFunc(all, func(a, b term) int { return truth(a.coefficient < 0) - truth(b.coefficient < 0) })
	var text strings.Builder
	for i, t := range all {
		switch {
		case i > 0 && t.coefficient < 0:
			text.WriteString(" - ")
		case i > 0:
			text.WriteString(" + ")
		case t.coefficient < 0:
			text.WriteString("-")
		}
		text.WriteString(t.format(i == 0 && t.coefficient < 0))
	}
	return text.String()
}

// format leaves out the sign. A minus in front binds more tightly than // does.
func (t term) format(negated bool) string {
	var parts []string
	if abs(t.coefficient) != 1 || len(t.factors) == 0 {
		parts = append(parts, strings.TrimPrefix(strconv.Itoa(t.coefficient), "-"))
	}
	alone := len(parts)+len(t.factors) == 1 && !negated
	for _, a := range t.factors {
		if a.kind >= nonNegative || (a.kind == quotient || a.kind == remainder) && !alone {
			parts = append(parts, "("+a.text+")")
		} else {
			parts = append(parts, a.text)
		}
	}
	return strings.Join(parts, " * ")
}

func (a *atom) format() string {
	switch a.kind {
	case quotient:
		return a.args[0].operand() + " // " + a.args[1].operand()
	case remainder:
		return a.args[0].operand() + " % " + a.args[1].operand()
	case maximum:
		return "max(" + strings.Join(mapped(a.args, Expr.String), ", ") + ")"
	case minimum:
		return "min(" + strings.Join(mapped(a.args, Expr.String), ", ") + ")"
	case nonNegative:
		return comparison(a.args[0], " >= ", " <= ")
	case zero:
		return comparison(a.args[0], " == ", " == ")
	case nonZero:
		return comparison(a.args[0], " != ", " != ")
	case allOf:
		return strings.Join(mapped(a.args, Expr.clause), " and ")
	default:
		return strings.Join(mapped(a.args, Expr.clause), " or ")
	}
}

// operand writes e for a place beside // or %.
func (e Expr) operand() string {
	if a := e.atom(); len(e.terms) == 0 || a != nil && (a.kind == symbol || a.kind == maximum || a.kind == minimum) {
		return e.String()
	}
	return "(" + e.String() + ")"
}

// clause writes e for a place beside and or or.
func (e Expr) clause() string { return e.bracketedFrom(allOf) }

func (e Expr) bracketedFrom(loosest kind) string {
	if a := e.atom(); a != nil && a.kind >= loosest {
		return "(" + a.text + ")"
	}
	return e.String()
}

// comparison writes how e compares with 0, with any number on the right.
func comparison(e Expr, relation, mirrored string) string {
	left, right := e.withRemainders().sides()
	if len(left.terms) == 0 {
		left, right, relation = right, left, mirrored
	}
	if len(right.terms) == 0 {
		left, right = left.Plus(-left.constant), right.Plus(-left.constant)
	}
	return left.bracketedFrom(nonNegative) + relation + right.bracketedFrom(nonNegative)
}

// sides returns e as left - right, with no negative coefficient in either.
func (e Expr) sides() (left, right Expr) {
	left = Of(max(e.constant, 0))
	for _, t := range e.terms {
		if t.coefficient > 0 {
			left.terms = append(left.terms, t)
		}
	}
	return left, left.Sub(e)
}

// withRemainders writes a - b*(a//b) as a % b, wherever that leaves fewer terms.
func (e Expr) withRemainders() Expr {
	for _, t := range e.terms {
		for _, a := range t.factors {
			if a.kind != quotient || len(e.terms) == 1 {
				continue
			}
			multiple := a.expr().Mul(a.args[1])
			times, ok := product(-t.coefficient, t.factors...).Exactly(multiple)
			if !ok {
				continue
			}
			rest := e.Sub(a.args[0].Sub(multiple).Mul(times))
			if shorter := rest.Add(modulo(a.args[0], a.args[1]).Mul(times)); shorter.known && len(shorter.terms) < len(e.terms) {
				return shorter.withRemainders()
			}
		}
	}
	return e
}

// modulo takes a positive divisor.
func modulo(a, b Expr) Expr { return newAtom(remainder, Span{0, add(b.span().Max, -1)}, a, b) }

const keywords = " False None True and as assert async await break class continue def del elif else except finally for from " +
	"global if import in is lambda max min nonlocal not or pass raise return try while with yield "

// IsName reports whether a text can be a symbol in Python.
func IsName(text string) bool {
	for i, c := range text {
		if !unicode.IsLetter(c) && c != '_' && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return text != "" && !strings.Contains(keywords, " "+text+" ")
}
