//go:build !race

package core_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/kernel"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/modeltest"
	"github.com/pir/pir/internal/modeltest/randmodel"
	"github.com/pir/pir/internal/testenv"
)

var (
	programs  = flag.Uint64("programs", 30, "how many random programs to try")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random program")
)

// TestRandomPrograms compares each way to run a program with the plainest: no passes, no assembly and one thread.
func TestRandomPrograms(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		if !testenv.Sampled(int(seed)) {
			continue
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			model, inputs, err := randmodel.New(seed)
			require.NoError(t, err)
			t.Setenv("PIR_CPU", kernel.Portable.String())
			want, err := open(t, model, core.Options{Unoptimized: true, Threads: 1}).Run(t.Context(), inputs)
			require.NoError(t, err)
			agrees := func(way string, model *core.Model, options core.Options) {
				got, err := open(t, model, options).Guarded().Run(t.Context(), inputs)
				require.NoError(t, err, way)
				for i := range want {
					require.NoError(t, conformance.DefaultTolerance.Compare(got[i], want[i]), "%s, output %d", way, i)
				}
			}
			for _, set := range kernel.Available() { // the fastest is last, and stays
				t.Setenv("PIR_CPU", set.String())
				agrees(set.String(), model, core.Options{})
			}
			agrees("no passes", model, core.Options{Unoptimized: true})
			agrees("decomposed", after(t, model, "decompose"), core.Options{})
			optimized := after(t, model, "optimize")
			for _, file := range []string{"m.json", "m.pdmodel", "m.pir"} {
				agrees(file, modeltest.Reloaded(t, model, file), core.Options{})
				agrees("optimized "+file, modeltest.Reloaded(t, optimized, file), core.Options{Unoptimized: true})
			}
		})
	}
}

func after(t *testing.T, model *core.Model, pass string) *core.Model {
	sequence, err := core.Passes(pass)
	require.NoError(t, err)
	model = model.Clone()
	require.NoError(t, model.Apply(sequence...))
	kept := model.String()
	require.NoError(t, model.Infer(model.Registry))
	require.Equal(t, model.String(), kept, "%s leaves stale types", pass)
	return model
}
