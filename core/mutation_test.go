//go:build linux && !race

package core_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
)

var (
	mutants   = flag.Uint64("mutants", 2, "how many mutants to make of each case")
	firstCase = flag.Int("first-case", 0, "the number of the first case to mutate")
	onlyCases = flag.String("cases", "", "mutate only the cases whose names hold this text")
)

// The child prints a line before each mutant, and one for each Go runtime error, so that a crash loses neither.
const (
	announcement = "case "
	complaint    = "fault in "
)

// TestMutatedCases spoils each case in ways that a damaged or hostile file could, and wants an answer or a proper
// error. After a crash it goes on with the next case.
func TestMutatedCases(t *testing.T) {
	if capped(t) {
		mutateCases(t)
		return
	}
	for next := *firstCase; ; next++ {
		output, err := child(t, fmt.Sprint("-mutants=", *mutants), fmt.Sprint("-first-seed=", *firstSeed),
			fmt.Sprint("-first-case=", next), "-cases="+*onlyCases).CombinedOutput()
		log := "\n" + string(output)
		for line := range strings.Lines(log) {
			if strings.HasPrefix(line, complaint) {
				t.Error(line)
			}
		}
		require.Contains(t, log, "\n"+announcement, "%v", err)
		if err == nil {
			return
		}
		lastWords := log[strings.LastIndex(log, "\n"+announcement)+1:]
		t.Errorf("%v in %.4000s", err, lastWords)
		_, err = fmt.Sscanf(lastWords, announcement+"%d", &next)
		require.NoError(t, err)
	}
}

func mutateCases(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("../internal/conformance/testdata"), ".")
	require.NoError(t, err)
	for i, c := range cases {
		if i < *firstCase || !strings.Contains(c.Name, *onlyCases) {
			continue
		}
		model, err := core.LoadFS(c.FS, c.Dir)
		require.NoError(t, err)
		inputs, _ := c.Arrays("inputs.npz") // some cases have none
		for seed := *firstSeed; seed < *firstSeed+*mutants; seed++ {
			m := &mutant{Model: model.Clone(), inputs: maps.Clone(inputs), random: rand.New(rand.NewPCG(seed, uint64(i)))}
			if strings.HasPrefix(model.Format, "ProgramDesc") && m.random.IntN(2) == 0 {
				m.changeLegacyFile(t, c.FS)
			} else {
				m.changeProgram()
			}
			name := fmt.Sprintf("%s, seed %d:%s", c.Name, seed, m.changes)
			fmt.Printf("%s%d, %s\n", announcement, i, name)
			if err := m.try(t.Context()); err != nil && strings.Contains(err.Error(), "runtime error") {
				fmt.Printf("%s%s %v\n", complaint, name, err)
			}
		}
	}
}

const (
	// patience is how long a mutant may work, since many are valid and large, or loop without end.
	patience = 20 * time.Millisecond
	// hang is how long it may take to notice that, on the busiest of machines.
	hang = 20 * time.Second
)

// try takes a mutant through the verifier, then one of the things that a user may do next, and then the executor.
func (m *mutant) try(ctx context.Context) error {
	defer time.AfterFunc(hang, func() { panic("the mutant hangs") }).Stop()
	if m.legacyFile != nil {
		translated, err := core.LoadFS(fstest.MapFS{"m.pdmodel": {Data: m.legacyFile}}, "m.pdmodel")
		if err != nil {
			return err
		}
		translated.Params, m.Model = m.Params, translated
	}
	if err := m.Infer(m.Registry); err != nil {
		return err
	}
	if err := m.Verify(m.Registry); err != nil {
		return err
	}
	var err error
	switch m.random.IntN(8) {
	case 0:
		err = m.Apply(core.Decompose(core.DecomposeOptions{}))
	case 1:
		_, err = core.Encode(m.Model, pick(m, "m.json", "m.pdmodel", "m.pir"))
	case 2:
		m.FLOPs()
	case 3:
		err = m.differentiate()
	}
	if err != nil {
		return err
	}
	session, err := core.NewSession(m.Model, core.Options{Unoptimized: m.random.IntN(2) == 0})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err = session.Guarded().Run(ctx, m.inputs)
	return errors.Join(err, session.Close())
}

// differentiate puts the backward model in the mutant's place, and gives it zeros for its new feeds.
func (m *mutant) differentiate() error {
	backward, err := m.Gradient(core.GradientOptions{})
	if err != nil {
		return err
	}
	inputs := zerosFor(backward.Inputs())
	maps.Copy(inputs, m.inputs)
	m.Model, m.inputs = backward, inputs
	return nil
}
