package formula

import (
	"math"
	"slices"
	"strconv"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/tensor"
)

// Scope gives a formula the things that it names.
//
// What a formula computes with is a dim.Expr (an integer, a dimension or a truth value), a float64, a string,
// a tensor.DType, a [Tensor] or a []any of those. What only a run can tell is the unknown dim.Expr.
type Scope interface {
	Variable(name string) any
	Tensor(label string) Tensor
}

// Tensor is a value of the program.
type Tensor interface {
	Dims() []dim.Expr
	DType() tensor.DType
	// Contents returns a number or a flat list, or else is unknown.
	Contents() any
	Constant() bool
	Uses() int
}

// Unknown is what only a run can tell.
var Unknown any = dim.Expr{}

// Eval computes the formula. An error, such as adding a string, aborts.
func (f *Formula) Eval(s Scope) any { return f.root(s) }

// Int returns an integer as formulas hold it.
func Int(n int) any { return dim.Of(n) }

// Bool returns a truth value as formulas hold it.
func Bool(b bool) any {
	if b {
		return dim.True
	}
	return dim.False
}

// Holds reports whether a value is proved to be true.
func Holds(value any) bool { return truth(value).Is(1) }

func literal(token string) (any, bool) {
	if n, err := strconv.Atoi(token); err == nil {
		return Int(n), true
	}
	if x, err := strconv.ParseFloat(token, 64); err == nil {
		return x, true
	}
	if text, err := strconv.Unquote(token); err == nil {
		return text, true
	}
	if truth, err := strconv.ParseBool(token); err == nil && len(token) > 1 {
		return Bool(truth), true
	}
	dtype, err := tensor.ParseDType(token)
	return dtype, err == nil
}

func as[T any](value any, what string) T {
	typed, ok := value.(T)
	if !ok {
		abort.With("a formula has %s where it needs %s", Text(value), what)
	}
	return typed
}

func truth(value any) dim.Expr { return dim.Not(not(value)) }

func not(value any) dim.Expr { return dim.Not(as[dim.Expr](value, "a truth value")) }

func isUnknown(value any) bool {
	e, ok := value.(dim.Expr)
	return ok && !e.Known()
}

// number reports false for a dimension that is no number.
func number(value any) (float64, bool) {
	if e, ok := value.(dim.Expr); ok {
		n, isNumber := e.Int()
		return float64(n), isNumber
	}
	return as[float64](value, "a number"), true
}

func apply(operator string, left, right node) node {
	return func(s Scope) any {
		x := left(s)
		if operator == "and" && truth(x).Is(0) || operator == "or" && truth(x).Is(1) {
			return truth(x)
		}
		return operate(operator, x, right(s))
	}
}

func operate(operator string, x, y any) any {
	switch {
	case operator == "and":
		return dim.And(truth(x), truth(y))
	case operator == "or":
		return dim.Or(truth(x), truth(y))
	case isUnknown(x) || isUnknown(y):
		return Unknown
	}
	switch operator {
	case "==":
		return Equal(x, y)
	case "!=":
		return dim.Not(Equal(x, y))
	case "<", "<=":
		return arithmetic(">"+operator[1:], y, x)
	case "in":
		found := dim.False
		for _, item := range as[[]any](y, "a list") {
			found = dim.Or(found, Equal(x, item))
		}
		return found
	case "[]":
		list := as[[]any](x, "a list")
		if i, ok := as[dim.Expr](y, "an integer").Int(); ok && -len(list) <= i && i < len(list) {
			return list[(i+len(list))%len(list)]
		}
		return Unknown
	}
	if list, ok := x.([]any); ok && operator == "+" {
		return slices.Concat(list, as[[]any](y, "a list"))
	}
	return arithmetic(operator, x, y)
}

var onIntegers = map[string]func(a, b dim.Expr) dim.Expr{
	"+": dim.Expr.Add, "-": dim.Expr.Sub, "*": dim.Expr.Mul, "//": dim.Expr.Div, "%": dim.Expr.Mod, ">": dim.Gt, ">=": dim.Ge,
	"min": func(a, b dim.Expr) dim.Expr { return dim.Min(a, b) },
	"max": func(a, b dim.Expr) dim.Expr { return dim.Max(a, b) },
}

func arithmetic(operator string, x, y any) any {
	i, xIsInteger := x.(dim.Expr)
	if j, ok := y.(dim.Expr); ok && xIsInteger && operator != "/" {
		return onIntegers[operator](i, j)
	}
	a, knowsA := number(x)
	b, knowsB := number(y)
	if !knowsA || !knowsB {
		return Unknown
	}
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "//":
		return math.Floor(a / b)
	case "%":
		return a - b*math.Floor(a/b)
	case ">":
		return Bool(a > b)
	case ">=":
		return Bool(a >= b)
	case "min":
		return min(a, b)
	}
	return max(a, b)
}

// tolerance lets a float that is written with seven digits equal the float32 that a model holds.
const tolerance = 5e-7

// Equal returns the condition that two values are equal. A number equals a list of only that number.
func Equal(x, y any) dim.Expr {
	xs, xIsList := x.([]any)
	ys, yIsList := y.([]any)
	switch {
	case isUnknown(x) || isUnknown(y):
		return dim.Expr{}
	case xIsList && yIsList && len(xs) == len(ys):
		all := dim.True
		for i := range xs {
			all = dim.And(all, Equal(xs[i], ys[i]))
		}
		return all
	case len(xs) == 1 && !yIsList:
		return Equal(xs[0], y)
	case len(ys) == 1 && !xIsList:
		return Equal(x, ys[0])
	case xIsList || yIsList:
		return dim.False
	case !isNumeric(x) || !isNumeric(y):
		return truth(Bool(!isNumeric(x) && !isNumeric(y) && x == y))
	}
	i, xIsInteger := x.(dim.Expr)
	if j, ok := y.(dim.Expr); ok && xIsInteger {
		return dim.Or(dim.Eq(i, j), truth(Bool(i.Same(j))))
	}
	a, knowsA := number(x)
	b, knowsB := number(y)
	if !knowsA || !knowsB {
		return dim.Expr{}
	}
	return truth(Bool(a == b || math.Abs(a-b) <= tolerance*min(math.Abs(a), math.Abs(b))))
}

func isNumeric(value any) bool {
	_, isInteger := value.(dim.Expr)
	_, isFloat := value.(float64)
	return isInteger || isFloat
}

var functions = map[string]func(args []any) any{
	"shape":    ofTensor(func(t Tensor) any { return List(t.Dims(), func(d dim.Expr) any { return d }) }),
	"rank":     ofTensor(func(t Tensor) any { return Int(len(t.Dims())) }),
	"dtype":    ofTensor(func(t Tensor) any { return t.DType() }),
	"value":    ofTensor(Tensor.Contents),
	"constant": ofTensor(func(t Tensor) any { return Bool(t.Constant()) }),
	"uses":     ofTensor(func(t Tensor) any { return Int(t.Uses()) }),
	"len": func(args []any) any {
		if isUnknown(only(args)) {
			return Unknown
		}
		return Int(len(as[[]any](args[0], "a list")))
	},
	"min": extreme("min"),
	"max": extreme("max"),
}

func only(args []any) any {
	if len(args) != 1 {
		abort.With("a function in a formula has %d arguments, want 1", len(args))
	}
	return args[0]
}

func ofTensor(f func(Tensor) any) func([]any) any {
	return func(args []any) any { return f(as[Tensor](only(args), "a value such as %x")) }
}

func extreme(operator string) func([]any) any {
	return func(args []any) any {
		if len(args) == 1 {
			if list, ok := args[0].([]any); ok {
				args = list
			}
		}
		if len(args) == 0 {
			return Unknown
		}
		result := args[0]
		for _, arg := range args[1:] {
			result = operate(operator, result, arg)
		}
		return result
	}
}

// List converts each item of a slice.
func List[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}
