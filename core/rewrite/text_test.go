package rewrite_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/rewrite"
)

// modelOf gives the ops an input %x, and fetches their %y.
func modelOf(t *testing.T, ops string) *core.Model {
	model, err := core.NewModel()
	require.NoError(t, err)
	model.Program, err = ir.Parse(`%x = "data"() {name: "x", shape: [-1, -1, 8], dtype: float32}`+"\n"+ops+"\n"+`"fetch"(%y) {name: "y", col: 0}`, model.Registry)
	require.NoError(t, err)
	return model
}

func applyText(model *core.Model, text string) error {
	rules, err := rewrite.ParseRules(text, model.Registry)
	if err == nil {
		_, err = model.ApplyRules(rules, nil)
	}
	return err
}

func opNames(model *core.Model) string {
	var names []string
	for o := range model.Body.Walk() {
		if len(o.Operands()) > 0 && o.Name != "pd_op.fetch" {
			names = append(names, strings.TrimPrefix(o.Name, "pd_op."))
		}
	}
	return strings.Join(names, " ")
}

func TestHardswishRules(t *testing.T) {
	text, err := os.ReadFile("../../examples/rules/hardswish.rules")
	require.NoError(t, err)
	const gate = `%a = "scale"(%x) {bias: 3}` + "\n" + `%b = "relu6"(%a)` + "\n"
	for ops, want := range map[string]string{
		gate + `%c = "multiply"(%b, %x)  %y = "scale"(%c) {scale: 0.16666667}`: "hardswish",
		gate + `%c = "scale"(%b) {scale: 0.16666667}  %y = "multiply"(%x, %c)`: "hardswish",
		`%three = "full"() {shape: [1], value: 3}  %zero = "full"() {shape: [], value: 0}  %six = "full"() {shape: [], value: 6}
		 %a = "add"(%three, %x)  %b = "clip"(%a, %zero, %six)  %c = "multiply"(%x, %b)  %y = "divide"(%c, %six)`: "hardswish",
		`%a = "hardsigmoid"(%x) {slope: 0.1666667, offset: 0.5}  %y = "multiply"(%x, %a)`: "hardswish",

		`%a = "hardsigmoid"(%x) {slope: 0.2, offset: 0.5}  %y = "multiply"(%x, %a)`:            "hardsigmoid multiply",
		gate + `%c = "multiply"(%b, %x)  %y = "scale"(%c) {scale: 0.16666667, bias: 1}`:        "scale relu6 multiply scale",
		gate + `%z = "abs"(%x)  %c = "multiply"(%b, %z)  %y = "scale"(%c) {scale: 0.16666667}`: "scale relu6 abs multiply scale",
	} {
		model := modelOf(t, ops)
		require.NoError(t, applyText(model, string(text)))
		require.Equal(t, want, opNames(model), ops)
	}
}

func TestConditions(t *testing.T) {
	for condition, holds := range map[string]bool{
		`$axis == -1 and rank(%x) == 3`:            true,
		`$axis in [0, 1]`:                          false,
		`shape(%x)[-1] % 4 == 0`:                   true,
		`shape(%x)[1] % 4 == 0`:                    false,
		`not shape(%x)[1] % 4 == 0`:                false, // neither is proved
		`shape(%x)[0] == shape(%y)[0]`:             true,
		`shape(%x)[0] == shape(%x)[1]`:             false,
		`shape(%x) == shape(%y) # a comment`:       true,
		`1 <= shape(%x)[0] * 2 // 2 < 0`:           false,
		`0 < len(shape(%x)) <= max(3, 2.5e-1)`:     true,
		`dtype(%x) == float32 and uses(%x) == 1`:   true,
		`constant(%x) or value(%x) == 0`:           false,
		`shape(%x)[7] == 1 or "a" != "b" and true`: true,
	} {
		model := modelOf(t, `%y = "softmax"(%x)`)
		require.NoError(t, applyText(model, "rule r match { %y = \"softmax\"(%x) {axis: $axis} }\nwhere "+condition+"\nreplace { \"abs\"(%x) }"), condition)
		require.Equal(t, holds, opNames(model) == "abs", condition)
	}
}

func TestReplacements(t *testing.T) {
	model := modelOf(t, `%a = "transpose"(%x) {perm: [1, 0, 2]}  %b = "transpose"(%a) {perm: [1, 0, 2]}
		%c = "scale"(%b) {scale: 2}  %d = "scale"(%c) {scale: 1.5}  %l = "builtin.combine"(%d, %d)  %y = "add_n"(%l)`)
	require.NoError(t, applyText(model, "\ufeff"+strings.ReplaceAll(`
		rule undo
		match {
			%t = "transpose"(%x) {perm: [$a, $b, 2]}
			(%5 "pasted") = "pd_op.transpose" (%t) {perm: [$a, $b, 2], stop_gradient: [true]} : (tensor<1x2x8xf32>) -> tensor<2x1x8xf32>
		}
		replace { "cf.yield"(%x) }
		rule merge
		match { %s = "scale"(%x, $a)  %y = "scale"(%s, $b) }
		replace { %y = "scale"(%x, $($a * $b)) }
		rule double
		match { %l = "builtin.combine"(%x, %x)  %y = "add_n"(%l) }
		replace { %y = "multiply"(%x, 2) }`, "\n", "\r\n")))
	require.Equal(t, "scale multiply", opNames(model))
	require.Contains(t, model.String(), "value:(Double)3")
}

func TestRuleErrorsHaveTheirLine(t *testing.T) {
	const match = "rule r\nmatch { %y = \"relu\"(%x) }\n"
	for _, c := range []struct {
		text, want string
		line       int
	}{
		{"", `want "rule"`, 1},
		{match + `replace { %y = "cast"(%x) {dtype: int32} }`, "it gives tensor<-1x-1x8xi32> in place of", 3},
		{match + `replace { %y = "transpose"(%x) {perm: [1, 0, 2]} }`, "it gives the shape [x_1, x_0, 8] in place of the [x_0, x_1, 8]", 3},
		{match + "replace {\n%t = \"transpose\"(%x) {perm: [0]}\n%y = \"abs\"(%t) }", "perm is [0]", 4},
		{match + `replace { %a = "relu"(%x)  %y = "relu"(%a) }`, "do not settle", 1},
		{match + `replace { %y = "relu"(%x) }`, "do not settle", 1},
		{match + `replace { %z = "abs"(%y) }`, "cannot read it", 3},
		{match + `replace { %y = "abs"(%w) }`, "%w is not defined", 3},
		{match + `replace { %y = "nope"(%x) }`, "unknown op pd_op.nope", 3},
		{match + `replace { %y = "softmax"(%x) {axes: 1} }`, "there is no attribute axes", 3},
		{match + `replace { %y = "softmax"(%x) {axis: $a} }`, "$a is not bound", 3},
		{match + `replace { %y = "softmax"(%x) {axis: $(1 / 2)} }`, "cannot hold this", 3},
		{match + `replace { %y = "add"(%x) }`, "the operand y", 3},
		{match + "where rank(%x) ==\nreplace { \"abs\"(%x) }", "the formula ends here", 3},
		{match + "where rank(%x) + \"a\"\nreplace { \"abs\"(%x) }", "where it needs a number", 3},
		{"rule r\nmatch {\n%a = \"abs\"(%x)\n%y = \"relu\"(%x) }\nreplace { \"abs\"(%x) }", "must depend on this one", 3},
	} {
		model := modelOf(t, `%y = "relu"(%x)`)
		err := applyText(model, c.text)
		require.ErrorContains(t, err, c.want)
		at, ok := errors.AsType[*ir.ParseError](err)
		require.True(t, ok)
		require.Equal(t, c.line, at.Line, c.want)
		require.Equal(t, "relu", opNames(model))
	}
}

func TestDamagedRulesGiveErrors(t *testing.T) {
	const text = "rule r match { %s = \"scale\"(%x, $a) {bias: $(1 - 1)} %y = \"relu\"(%s) }\nwhere shape(%x)[2] > min($a, 1e-3)\nreplace { %y = \"add\"(%x, [$a]) }"
	for i := range len(text) {
		for _, damaged := range []string{text[:i], text[:i] + text[i+1:], text[:i] + "$" + text[i:]} {
			require.NotErrorIs(t, applyText(modelOf(t, `%s = "scale"(%x)  %y = "relu"(%s)`), damaged), core.ErrInternal, damaged)
		}
	}
}

func TestSameDim(t *testing.T) {
	model := modelOf(t, `%t = "transpose"(%x) {perm: [1, 0, 2]}  %f = "reshape"(%x) {shape: [0, -1]}  %y = "reshape"(%f) {shape: [0, -1, 8]}`)
	require.NoError(t, model.Apply(rewrite.Pass{Name: "ask", Run: func(c *rewrite.Context) error {
		find := func(name string) *ir.Value {
			v, err := c.Program.Find(name)
			require.NoError(t, err)
			return v
		}
		x, turned, y := find("x"), find("t"), find("y")
		require.True(t, c.SameShape(x, y))
		require.True(t, c.SameDim(x, 0, turned, 1))
		require.False(t, c.SameDim(x, 0, turned, 0))
		require.False(t, c.SameShape(x, turned))
		require.False(t, c.LikelySameShape(x, turned))
		return nil
	}}))
}

func TestRulesMayHaveAnyLineEnds(t *testing.T) {
	model, err := core.NewModel()
	require.NoError(t, err)
	lines := []string{"# twice is once", "rule once", `match { %a = "relu"(%x)`, `%y = "relu"(%a) }`, "where rank(%x) > 0", `replace { %y = "relu"(%x) }`}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		rules, err := rewrite.ParseRules(strings.Join(lines, end), model.Registry)
		require.NoError(t, err, "%q", end)
		require.Equal(t, []string{"once"}, rules.Names())
	}
	_, err = rewrite.ParseRules("# nothing yet", model.Registry)
	require.ErrorContains(t, err, `the text ends here, want "rule"`)
}
