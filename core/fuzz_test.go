package core_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

// FuzzRun takes a model's bytes through its parser, the verifier, the passes and the executor.
func FuzzRun(f *testing.F) {
	const maxSeedBytes = 16 << 10
	names := []string{"m.json", "m.pdmodel", "m.pir"}
	for seed := range uint64(30) {
		model, _, err := randmodel.New(seed)
		require.NoError(f, err)
		format := seed % uint64(len(names))
		files, err := core.Encode(model, names[format])
		require.NoError(f, err)
		if graph, weights := files[names[format]], files["m.pdiparams"]; len(graph)+len(weights) < maxSeedBytes {
			f.Add(uint8(format), graph, weights)
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, graph, weights []byte) {
		name := names[int(format)%len(names)]
		if err := loadAndRun(t.Context(), fstest.MapFS{name: {Data: graph}, "m.pdiparams": {Data: weights}}, name); err != nil {
			require.NotContains(t, err.Error(), "runtime error")
		}
	})
}

// smallBudget is more memory than any seed needs.
const smallBudget = 16 << 20

func loadAndRun(ctx context.Context, files fstest.MapFS, name string) error {
	model, err := core.LoadFS(files, name)
	if err != nil {
		return err
	}
	session, err := core.NewSession(model, core.Options{MemoryBudget: smallBudget})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond) // a loop may now be endless
	defer cancel()
	_, err = session.Guarded().Run(ctx, zerosFor(session.Inputs()))
	return errors.Join(err, session.Close())
}

// zerosFor leaves out the feeds whose size is unknown or large.
func zerosFor(ports []core.Port) feeds {
	inputs := feeds{}
	for _, port := range ports {
		if size, err := port.Shape.Bytes(port.DType); err == nil && size < smallBudget {
			inputs[port.Name] = tensor.Must(tensor.Zeros(port.DType, port.Shape...))
		}
	}
	return inputs
}
