package sequence

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/adjoint"
	"github.com/pir/pir/core/internal/rules/prim"
)

// composeCell returns the outputs of one cell at all times, and its last state, with a leading axis of 1.
func (s rnnShape) composeCell(in prim.Args, x prim.Term, cell int, backwards bool) (output prim.Term, state []prim.Term) {
	weights, biases := in.List("weight_list")[2*cell:], in.List("weight_list")[2*(s.cells()+cell):]
	projected := x.Apply("matmul", weights[0], false, true).Add(biases[0])
	for _, all := range in.List("pre_state") {
		state = append(state, all.Slice(0, x.Sizes(cell), x.Sizes(cell+1)))
	}
	steps := x.Dim(0)
	state = adjoint.Repeat(steps, append(state, adjoint.NewArray(x)), func(i prim.Term, old []prim.Term) []prim.Term {
		time := i
		if backwards {
			time = i.From(-1).Add(steps)
		}
		input := prim.Of(i.Builder(), projected.Value).Slice(0, time, time.Plus(1))
		next := composeStep(in.Str("mode"), input, old[0].Apply("matmul", weights[1], false, true).Add(biases[1]), old)
		out := next[0]
		if in.Has("sequence_length") { // past its end a sequence keeps its state, and gives zeros
			running := time.As(in.DType("sequence_length")).Zip("less_than", in.In("sequence_length")).As(x.DType()).Along(1, 3)
			out = out.Mul(running)
			for j := range next {
				next[j] = next[j].Mul(running).Add(old[j].Mul(running.From(1)))
			}
		}
		return append(next, old[s.states].Apply("array_write_", out, i))
	})
	if output = state[s.states].Apply("array_to_tensor"); backwards {
		output = output.Map("flip", []int{0})
	}
	return output, state[:s.states]
}

// composeStep returns the next state, from what the input and the hidden state add to the gates.
func composeStep(mode string, input, feedback prim.Term, old []prim.Term) []prim.Term {
	gates := func(x prim.Term) []prim.Term { return x.Apply("split_with_num", rnnModes[mode].gates, 2).Items() }
	sum := input.Add(feedback)
	switch g := gates(sum); {
	case len(g) == 0: // the builder has failed
		return slices.Clone(old[:rnnModes[mode].states])
	case mode == "LSTM":
		memory := g[1].Map("sigmoid").Mul(old[1]).Add(g[0].Map("sigmoid").Mul(g[2].Map("tanh")))
		return []prim.Term{g[3].Map("sigmoid").Mul(memory.Map("tanh")), memory}
	case mode == "GRU":
		candidate, update := gates(input)[2].Add(g[0].Map("sigmoid").Mul(gates(feedback)[2])).Map("tanh"), g[1].Map("sigmoid")
		return []prim.Term{update.Mul(old[0]).Add(update.From(1).Mul(candidate))}
	case mode == "RNN_RELU":
		return []prim.Term{sum.Map("relu")}
	default:
		return []prim.Term{sum.Map("tanh")}
	}
}
