package rewrite_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

type apply = func(r *rewrite.Rewriter, in *op.Args) []*ir.Value

// contextOf parses ops that read the feed %x and give %y.
func contextOf(t *testing.T, ops string) *rewrite.Context {
	program, err := ir.Parse(`%x = "data"() {name:"x",shape:[2,3],dtype:float32} `+ops+` %out = "fetch"(%y) {name:"y",col:0}`, core.Registry())
	require.NoError(t, err)
	return &rewrite.Context{Program: program, Registry: core.Registry()}
}

func names(c *rewrite.Context) string {
	var all []string
	for o := range c.Program.Body.Walk() {
		all = append(all, strings.TrimPrefix(o.Name, "pd_op."))
	}
	return strings.Join(all, " ")
}

func become(root, name string) rewrite.Rule {
	return rewrite.Rule{Name: name, Root: root, Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		return []*ir.Value{r.Value(name, in.Value("x"))}
	}}
}

func TestRulesApplyToWhatRulesBuild(t *testing.T) {
	c := contextOf(t, `%y = "relu"(%x)`)
	var events []string
	c.Trace = func(event rewrite.Event) { events = append(events, event.Pass+":"+event.Rule) }
	require.NoError(t, c.Run(rewrite.Greedy("p", become("tanh", "exp"), become("relu", "tanh"))))
	require.Equal(t, "data exp fetch", names(c))
	require.Equal(t, []string{"p:tanh", "p:exp", "p:"}, events)
}

func TestRuleThatDoesNotFitLeavesNothing(t *testing.T) {
	c := contextOf(t, `%axis = "data"() {name:"axis",shape:[1],dtype:int64} %y = "mean"(%x, %axis)`)
	var notes []string
	c.Trace = func(event rewrite.Event) { notes = append(notes, event.Note) }
	require.NoError(t, c.Run(rewrite.Greedy("p", rewrite.Rule{Root: "mean", Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
		return []*ir.Value{r.Value("sum", r.Value("exp", in.Value("x")), in.Ints("axis"))}
	}})))
	require.Equal(t, "data data mean fetch", names(c))
	require.Equal(t, "axis is not known until the program runs", notes[0])
}

func TestSideEffectsOutliveTheirReaders(t *testing.T) {
	c := contextOf(t, `%a = "exp"(%x) %b = "all_reduce"(%a) %c = "tanh"(%b) %y = "relu"(%c)`)
	require.NoError(t, c.Run(rewrite.Greedy("p", rewrite.Rule{Root: "relu", Apply: func(r *rewrite.Rewriter, _ *op.Args) []*ir.Value {
		return []*ir.Value{r.Constant(tensor.Must(tensor.Zeros(tensor.Float32, 2, 3)))}
	}})))
	require.Equal(t, "builtin.parameter data exp all_reduce fetch", names(c))
}

func TestRulesLeaveInPlaceFormsAlone(t *testing.T) {
	c := contextOf(t, `%y = "relu_"(%x)`)
	require.NoError(t, c.Run(rewrite.Greedy("p", become("relu", "tanh"))))
	require.Equal(t, "data relu_ fetch", names(c))
}

func TestFaultyRules(t *testing.T) {
	giving := func(name string, args ...any) apply {
		return func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
			return []*ir.Value{r.Value(name, append([]any{in.Value("x")}, args...)...)}
		}
	}
	for want, rule := range map[string]apply{
		"rule bad: it gives tensor<2x3xf64> for result 0, want tensor<2x3xf32>": giving("cast", tensor.Float64),
		"rule bad: it gives tensor<6xf32> for result 0, want tensor<2x3xf32>":   giving("reshape", []int{6}),
		"rule bad: nonsense: unknown op":                                        giving("nonsense"),
		"the rules do not settle: bad still applies":                            giving("relu"),
		"rule bad: it gives nothing for result 0, which is used":                func(*rewrite.Rewriter, *op.Args) []*ir.Value { return []*ir.Value{nil} },
		"rule bad: it gives the op's own result 0":                              func(_ *rewrite.Rewriter, in *op.Args) []*ir.Value { return in.Op.Results() },
		"rule bad: its signature has no operand or attribute z": func(_ *rewrite.Rewriter, in *op.Args) []*ir.Value {
			return []*ir.Value{in.Value("z")}
		},
	} {
		err := contextOf(t, `%y = "relu"(%x)`).Run(rewrite.Greedy("p", rewrite.Rule{Name: "bad", Root: "relu", Apply: rule}))
		require.ErrorContains(t, err, want)
	}
	require.ErrorIs(t, contextOf(t, `%y = "relu"(%x)`).Run(rewrite.Greedy("p", become("nonsense", "exp"))), ir.ErrUnknownOp)
}

func TestVerifierRunsAfterEachPass(t *testing.T) {
	shuffle := rewrite.Pass{Name: "shuffle", Run: func(c *rewrite.Context) error {
		c.Program.Body.Append(c.Program.Body.First())
		return nil
	}}
	next := rewrite.Pass{Name: "next", Run: func(*rewrite.Context) error { return errors.New("reached") }}
	require.EqualError(t, contextOf(t, `%y = "relu"(%x)`).Run(shuffle, next), "pass shuffle: pd_op.relu (op 0, giving y): operand 0 is not defined before this op")
}
