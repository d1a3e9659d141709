package core_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// planCounter declares custom_op.counted, which copies its operand and counts how often it is planned.
func planCounter(plans *int) op.Def {
	return op.Def{
		Signature: "custom_op.counted(Tensor x) -> out",
		InferMeta: func(m *op.Meta) error {
			*plans++
			m.SetLike("out", "x")
			return nil
		},
		Kernels: []op.Kernel{op.OnHost(tensor.AllDTypes, func(c *op.Call) error {
			c.Set("out", c.Tensor("x"))
			return nil
		})},
	}
}

// loopOver wraps the lines of a body, which turn %v and %state into %v2 and %state2, in a loop of n iterations.
func loopOver(state, body, end string) string {
	return `
		%x = "data"() {name:"x", shape:[-1], dtype:float32}
		%n = "data"() {name:"n", shape:[1], dtype:int64}
		%zero = "full"() {shape:[1], value:0, dtype:int64}
		%one = "full"() {shape:[1], value:1, dtype:int64}
		%first = ` + state + `
		%go = "less_than"(%zero, %n)
		%k, %last, %all = "while"(%go, %zero, %x, %first) {} {
		^%i: tensor<1xi64>, %v: tensor<-1xf32>, %state: tensor<-1xf32>` + body + `
			%i2 = "add"(%i, %one)
			%more = "less_than"(%i2, %n)
			"cf.yield"(%more, %i2, %v2, %state2)
		}
		%out = ` + end + `
		"fetch"(%out) {name:"out", col:0}`
}

func looped(size, iterations int) feeds {
	return feeds{"x": tensor.Vector(slices.Repeat([]float32{1}, size)...), "n": tensor.Vector(int64(iterations))}
}

// growing appends to its state on each iteration, between two ops that do not see the state's size.
var growing = loopOver(`"custom_op.counted"(%x)`, `
	%w = "custom_op.counted"(%v)
	%both = "builtin.combine"(%state, %w)
	%state2 = "concat"(%both, %zero)
	%axes = "full_int_array"() {value:[0], dtype:int64}
	%top = "max"(%state2, %axes)
	%sum = "add"(%w, %top)
	%less = "subtract"(%sum, %w)
	%next = "add"(%less, %x)
	%v2 = "custom_op.counted"(%next)`, `"assign"(%all)`)

func TestAGrowingLoopKeepsThePlansThatDoNotSeeItGrow(t *testing.T) {
	var plans int
	session := open(t, parse(t, growing, planCounter(&plans)), core.Options{})
	want := []float32{1}
	for i := range 1000 {
		want = append(want, float32(i+1))
	}
	first(t, session, looped(2, 2))
	plans = 0
	require.Equal(t, want, first(t, session, looped(1, 1000)))
	require.Less(t, plans, 16)

	plans = 0
	require.Equal(t, want, first(t, session, looped(1, 1000)))
	require.Equal(t, []float32{1, 1, 1, 1, 2, 2}, first(t, session, looped(2, 2)))
	require.Zero(t, plans, "neither caller's plans were evicted")
}

func TestAPlanDoesNotDependOnThoseBefore(t *testing.T) {
	var plans int
	session := open(t, parse(t, `
		%x = "data"() {name:"x", shape:[-1], dtype:float32}
		%where = "nonzero"(%x)
		%axes = "full_int_array"() {value:[], dtype:int64}
		%last = "max"(%where, %axes)
		%again = "nonzero"(%last)
		%y = "custom_op.counted"(%again)
		"fetch"(%y) {name:"y", col:0}`, planCounter(&plans)), core.Options{})
	plans = 0
	for size := 2; size < 20; size++ {
		first(t, session, feeds{"x": looped(size, 0)["x"]})
	}
	require.Equal(t, 1, plans)
}

var (
	fixedState = loopOver(`"assign"(%x)`, `
		%v2 = "tanh"(%v)
		%state2 = "add"(%state, %v2)`, `"assign"(%all)`)
	growingState = loopOver(`"assign"(%x)`, `
		%v2 = "tanh"(%v)
		%both = "builtin.combine"(%state, %v2)
		%state2 = "concat"(%both, %zero)`, `"assign"(%last)`)
)

// arrayState writes each iteration's value to an array, at the given position.
func arrayState(position string) string {
	return loopOver(`"create_array"() {dtype:float32}`, `
		%v2 = "tanh"(%v)
		%state2 = "array_write_"(%state, %v2, `+position+`)`, `"array_read"(%all, %zero)`)
}

func TestTheBudgetCountsWhatLoopsKeep(t *testing.T) {
	const size, iterations = 16 << 10, 100 // 6.4 MB if every value is kept
	for name, c := range map[string]struct {
		program string
		fits    bool
	}{
		"fixed state":          {fixedState, true},
		"an array overwritten": {arrayState("%zero"), true},
		"growing state":        {growingState, false},
		"an array appended to": {arrayState("%i"), false},
	} {
		t.Run(name, func(t *testing.T) {
			model := parse(t, c.program)
			want := first(t, open(t, model, core.Options{MemoryBudget: 24 << 20}), looped(size, iterations))
			outputs, err := open(t, model, core.Options{MemoryBudget: 1 << 20}).Run(t.Context(), looped(size, iterations))
			if !c.fits {
				require.ErrorIs(t, err, core.ErrOverBudget)
				return
			}
			require.NoError(t, err)
			require.Equal(t, want, tensor.Values[float32](outputs[0]))
		})
	}
}

func TestTheBudgetCountsResultsThatDependOnData(t *testing.T) {
	session := open(t, parse(t, `
		%x = "data"() {name:"x", shape:[-1], dtype:float32}
		%where = "nonzero"(%x)
		%size = "shape"(%where)
		"fetch"(%size) {name:"size", col:0}`), core.Options{MemoryBudget: 64 << 10})
	require.Equal(t, []float32{1 << 10, 1}, first(t, session, feeds{"x": looped(1<<10, 0)["x"]}))
	_, err := session.Run(t.Context(), feeds{"x": looped(16<<10, 0)["x"]})
	require.ErrorIs(t, err, core.ErrOverBudget)
}

func TestTheBudgetDoesNotCountAWeightThatABranchYields(t *testing.T) {
	model := parse(t, `
		%x = "data"() {name:"x", shape:[1], dtype:float32}
		%w = "builtin.parameter"() {parameter_name:"w"} : () -> tensor<512x512xf32>
		%positive = "cast"(%x) {dtype:bool}
		%chosen = "if"(%positive) {} {
			"cf.yield"(%w)
		} {
			%none = "full"() {shape:[1, 1], value:1, dtype:float32}
			"cf.yield"(%none)
		}
		%sum = "sum"(%chosen)
		"fetch"(%sum) {name:"sum", col:0}`)
	model.Params["w"] = tensor.Must(tensor.Zeros(tensor.Float32, 512, 512))
	require.Equal(t, []float32{0}, first(t, open(t, model, core.Options{MemoryBudget: 64 << 10}), feeds{"x": tensor.Vector[float32](1)}))
}

func TestLoopsThatGrowTogetherShareABudget(t *testing.T) {
	model := parse(t, arrayState("%i"))
	want := first(t, open(t, model, core.Options{}), looped(1<<10, 1))
	session := open(t, model, core.Options{MemoryBudget: 1 << 20})
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for _, iterations := range []int{1, 200 - caller, 2, 150} {
				if outputs, err := session.Run(t.Context(), looped(1<<10, iterations)); assert.NoError(t, err) {
					assert.Equal(t, want, tensor.Values[float32](outputs[0]))
				}
			}
		})
	}
	callers.Wait()
}

func TestValuesThatALoopSwapsOrKeepsAreNotRecycled(t *testing.T) {
	session := open(t, parse(t, loopOver(`"add"(%x, %x)`, `
		%v2 = "assign"(%state)
		%state2 = "add"(%state, %v)`, `"add"(%all, %first)`)), core.Options{Unoptimized: true})
	require.Equal(t, []float32{233 + 2}, first(t, session, looped(1, 10)))
}

func TestACallersLoopKeepsThePlansThatDoNotSeeItsStateGrow(t *testing.T) {
	var plans int
	session := open(t, parse(t, `
		%x = "data"() {name:"x", shape:[1], dtype:float32}
		%past = "data"() {name:"past", shape:[-1], dtype:float32}
		%zero = "full"() {shape:[1], value:0, dtype:int64}
		%a = "custom_op.counted"(%x)
		%b = "custom_op.counted"(%a)
		%c = "custom_op.counted"(%b)
		%both = "builtin.combine"(%past, %c)
		%present = "concat"(%both, %zero)
		%sum = "sum"(%present)
		%d = "custom_op.counted"(%sum)
		"fetch"(%d) {name:"sum", col:0}
		"fetch"(%present) {name:"present", col:1}`, planCounter(&plans)), core.Options{})
	past := tensor.Vector[float32]()
	for call := range 100 {
		if call == 20 {
			plans = 0
		}
		outputs, err := session.Run(t.Context(), feeds{"x": tensor.Vector[float32](1), "past": past})
		require.NoError(t, err)
		require.Equal(t, []float32{float32(call + 1)}, tensor.Values[float32](outputs[0]))
		past = outputs[1]
	}
	require.Zero(t, plans)
}
