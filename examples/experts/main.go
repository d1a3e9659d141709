// Command experts runs a mixture of experts whose experts and tokens are divided among ranks.
//
//	go run ./examples/experts -ranks 4
//	go build ./examples/experts && mpirun -n 4 ./experts -mpi
package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/examples/internal/launch"
)

const (
	tokens, width, hidden = 64, 16, 32
	experts               = 8
	choices               = 2 // of experts, for each token
)

func main() { launch.Main(4, report) }

func report(ctx context.Context, rank core.Rank) error {
	y, loads, err := mix(ctx, rank)
	if err == nil && rank.ID() == 0 {
		fmt.Printf("the experts took %v tokens\nthe answer starts with %.4f\n", loads.Ints(), tensor.Values[float32](y)[:4])
	}
	return err
}

// mix is all that a rank does. It returns the answer for all the tokens, and how many went to each expert.
func mix(ctx context.Context, rank core.Rank) (y, loads *tensor.Tensor, err error) {
	if experts%rank.Size() != 0 {
		return nil, nil, fmt.Errorf("%d ranks cannot share %d experts evenly", rank.Size(), experts)
	}
	model, err := layer(rank.ID(), rank.Size())
	if err != nil {
		return nil, nil, err
	}
	session, err := core.NewSession(model, core.Options{Rank: rank})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = session.Close() }()
	share := tokens / rank.Size()
	own := tensor.Values[float32](seeded(inputSeed, tokens, width))[rank.ID()*share*width:][:share*width]
	outputs, err := session.Run(ctx, map[string]*tensor.Tensor{"x": tensor.Must(tensor.New(own, share, width))})
	if err != nil {
		return nil, nil, err
	}
	return outputs[0], outputs[1], nil
}

// layer builds one rank's program, which holds the gate and only that rank's experts.
func layer(rank, ranks int) (*core.Model, error) {
	model, err := core.NewModel()
	if err != nil {
		return nil, err
	}
	b, held := model.Builder(), experts/ranks
	x := b.Value("data", "x", []int{tensor.Unknown, width}, tensor.Float32)
	gate := b.Op("topk", b.Value("softmax", b.Value("matmul", x, model.AddParameter("gate", seeded(gateSeed, width, experts)))), choices)
	if gate == nil {
		return nil, b.Err()
	}
	weights, chosen := b.Value("reshape", gate.Result(0), []int{-1, 1}), gate.Result(1)

	// Sort the choices by expert, and tell each rank how many tokens it will get for each of its own.
	sent := b.Value("number_count", chosen, experts)
	received := b.Value("all_to_all", sent)
	order := b.Value("assign_pos", chosen, b.Value("cumsum", sent, 0), b.Value("sum", sent, []int{0}, nil, true))
	owners := b.Value("floor_divide", order, b.Value("full", []int{}, choices, tensor.Int64))
	arrived := b.Value("global_scatter", b.Value("gather", x, owners), sent, received)

	loads := b.Value("sum", b.Value("reshape", received, []int{ranks, held}), []int{0})
	answers := b.Split(b.Value("split", arrived, loads, 0))
	for i, batch := range answers {
		up, down := expertWeights(rank*held + i)
		inner := b.Value("relu", b.Value("matmul", batch, model.AddParameter(fmt.Sprint("up.", i), up)))
		answers[i] = b.Value("matmul", inner, model.AddParameter(fmt.Sprint("down.", i), down))
	}

	// Take the answers home, and add up those of each token by the gate's weights.
	returned := b.Value("global_gather", b.Value("concat", answers, 0), sent, received)
	y := b.Value("index_add", b.Value("full_like", x, 0), owners, b.Value("multiply", returned, b.Value("gather", weights, order)))
	b.Op("fetch", b.Value("all_gather", y, 0, ranks), "y", 0)
	b.Op("fetch", b.Value("all_gather", loads, 0, ranks), "loads", 1)
	return model, b.Err()
}

// Seeded numbers stand in for trained weights and real tokens.
const inputSeed, gateSeed, firstExpertSeed = 0, 1, 2

func expertWeights(expert int) (up, down *tensor.Tensor) {
	return seeded(firstExpertSeed+2*expert, width, hidden), seeded(firstExpertSeed+2*expert+1, hidden, width)
}

func seeded(seed, rows, columns int) *tensor.Tensor {
	random, values := rand.New(rand.NewPCG(uint64(seed), 0)), make([]float32, rows*columns)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return tensor.Must(tensor.New(values, rows, columns))
}
