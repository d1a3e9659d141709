//go:build vulkan

package conformance_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/gpu"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/modeltest/randmodel"
)

var (
	validate = flag.Bool("validate", true, "turn on Vulkan's validation layer")
	cache    = flag.Bool("cache", false, "use the GPU's timed tiles and pipelines in PIR_CACHE")
)

// validatedGPU returns a device on which any message of the validation layer fails a run, or else the test's end.
func validatedGPU(t *testing.T) *gpu.Device {
	device, err := gpu.Open(gpu.Options{Validate: *validate, NoCache: !*cache})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return device
}

var heavyStep = regexp.MustCompile(`^(product|conv|depthwise|transposed|attention|pool|softmax|norm|resize)`)

// requireHeavyStepsOnGPU returns the profile of a run.
func requireHeavyStepsOnGPU(t *testing.T, c conformance.Case, s *core.Session) []core.Timing {
	timings, err := s.Profile(t.Context(), inputsOf(t, c))
	require.NoError(t, err)
	for _, timing := range timings {
		require.False(t, heavyStep.MatchString(timing.Step) && timing.Device == "", "%s: %s ran on the CPU", timing.Op, timing.Step)
	}
	return timings
}

func TestVulkanCases(t *testing.T) {
	device := validatedGPU(t)
	eachCase(t, func(t *testing.T, c conformance.Case, model *core.Model) {
		if !c.Judged() {
			return // TestCases has all there is to say of these
		}
		s := session(t, model, core.Options{Device: device})
		require.NoError(t, c.Check(t.Context(), s))
		if !slices.ContainsFunc(slices.Concat(model.Inputs(), model.Outputs()), func(p core.Port) bool { return p.DType != tensor.Float32 }) {
			requireHeavyStepsOnGPU(t, c, s)
		}
	})
}

func TestVulkanSample(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("../../examples/sample"), "reader")
	require.NoError(t, err)
	checkOnGPU(t, validatedGPU(t), cases[0])
}

var (
	gpuPrograms = flag.Uint64("programs", 4, "how many random programs to try on Vulkan")
	firstSeed   = flag.Uint64("first-seed", 0, "the seed of the first random program")
)

func TestVulkanRandomPrograms(t *testing.T) {
	device := validatedGPU(t)
	for seed := *firstSeed; seed < *firstSeed+*gpuPrograms; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			model, inputs, err := randmodel.New(seed)
			require.NoError(t, err)
			want, err := session(t, model, core.Options{Unoptimized: true}).Run(t.Context(), inputs)
			require.NoError(t, err)
			got, err := session(t, model, core.Options{Device: device}).Run(t.Context(), inputs)
			require.NoError(t, err)
			for i := range want {
				require.NoError(t, conformance.DefaultTolerance.Compare(got[i], want[i]), "output %d", i)
			}
		})
	}
}

func TestVulkanRealModels(t *testing.T) {
	device := validatedGPU(t)
	for _, c := range realModels(t) {
		if c.Judged() {
			t.Run(c.Name, func(t *testing.T) { checkOnGPU(t, device, c) })
		}
	}
}

func withWeights(t testing.TB, c conformance.Case) *core.Model {
	model := load(t, c)
	if c.Has("params.tsv") {
		seedWeights(t, c, model)
	}
	return model
}

// cuts returns the number of waits for the GPU in a profile, and the ops that ran on the CPU.
func cuts(timings []core.Timing) (submits int, onCPU []string) {
	for _, timing := range timings {
		if strings.HasPrefix(timing.Step, "submit") || timing.Step == "download" {
			submits++
		}
		if timing.Device == "" {
			onCPU = append(onCPU, timing.Op)
		}
	}
	return submits, slices.Compact(slices.Sorted(slices.Values(onCPU)))
}

func checkOnGPU(t *testing.T, device *gpu.Device, c conformance.Case) {
	s := session(t, withWeights(t, c), core.Options{Device: device})
	require.NoError(t, c.Check(t.Context(), s))
	submits, onCPU := cuts(requireHeavyStepsOnGPU(t, c, s))
	t.Logf("%d submits; on the CPU: %v", submits, onCPU)
	onlyIntegers := c.Name == "pir-ifelse"
	require.Equal(t, onlyIntegers, submits == 0)
}
