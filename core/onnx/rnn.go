package onnx

import (
	"slices"

	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/tensor"
)

var recurrentRules = map[string]rule{"rnn": rnn}

// A cell is a kind of recurrent layer. Gates lists Paddle's position of each of ONNX's gates.
type cell struct {
	kind       string
	gates      []int
	activation string
}

var cells = map[string]cell{
	"LSTM": {"LSTM", []int{0, 3, 1, 2}, ""}, "GRU": {"GRU", []int{1, 0, 2}, ""},
	"RNN_TANH": {"RNN", []int{0}, "Tanh"}, "RNN_RELU": {"RNN", []int{0}, "Relu"},
}

func rnn(c *call) []value {
	layers, directions := c.Int("num_layers"), 1+c.Int("is_bidirec")
	if !c.Bool("is_test") && c.Float("dropout_prob") > 0 && layers > 1 {
		refuse("it has dropout between its layers")
	}
	kind, options := cells[c.Str("mode")], attrs{"hidden_size": c.Int("hidden_size"), "direction": []string{"forward", "bidirectional"}[directions-1]}
	if kind.kind == "GRU" {
		options["linear_before_reset"] = true
	} else if kind.activation != "" {
		options["activations"] = slices.Repeat([]string{kind.activation}, directions)
	}
	var lengths value
	if c.Has("sequence_length") {
		lengths = c.in("sequence_length").as(tensor.Int32)
	}
	x, initial := c.x(), c.items("pre_state")
	finals := make([][]value, len(initial))
	for layer := range layers {
		var states []value
		for _, state := range initial {
			states = append(states, state.slice(0, layer*directions, (layer+1)*directions))
		}
		weight := func(first int) value { return kind.joined(c, first+2*layer*directions, directions) }
		biases := concat(1, weight(2*layers*directions), weight(2*layers*directions+1))
		results := c.emit(kind.kind, slices.Repeat([]tensor.DType{x.dtype}, 1+len(states)), x, weight(0), weight(1), biases, lengths, states, options)
		x = results[0].transpose(0, 2, 1, 3).op("Reshape", []int{0, 0, directions * c.Int("hidden_size")})
		for i, final := range results[1:] {
			if !lengths.absent() { // an empty sequence keeps its first state
				final = final.where(lengths.greater(0).unsqueeze(1), states[i])
			}
			finals[i] = append(finals[i], final)
		}
	}
	for i := range initial {
		initial[i] = concat(0, finals[i]...)
	}
	return []value{x, c.constant(tensor.Vector[uint8]()), {items: initial}}
}

// joined stacks the directions' weights, from some position of weight_list on, with their gates in ONNX's order.
func (k cell) joined(c *call, first, directions int) value {
	weights, hidden := c.items("weight_list"), c.Int("hidden_size")
	var rows []int
	for _, gate := range k.gates {
		rows = append(rows, prim.Span(gate*hidden, (gate+1)*hidden)...)
	}
	var parts []value
	var data []byte
	for direction := range directions {
		weight := weights[first+2*direction]
		parts = append(parts, weight.gather(0, c.ints(rows...)))
		if weight.contents == nil {
			continue
		}
		gates := slices.Collect(slices.Chunk(weight.contents.Bytes(), max(len(weight.contents.Bytes())/len(k.gates), 1)))
		for _, gate := range k.gates[:len(gates)] {
			data = append(data, gates[gate]...)
		}
	}
	// Most readers want the weights themselves, not ops that give them.
	if t, err := tensor.FromBytes(weights[first].dtype, data, append([]int{directions}, weights[first].shape...)...); err == nil {
		return c.initializer(weights[first].name, t)
	}
	return stack(0, parts...)
}
