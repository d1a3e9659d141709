//go:build vulkan

package conformance_test

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/hidden"
	"github.com/pir/pir/internal/modeltest"
)

const layoutDetector = "PP-DocLayout_plus-L"

// A zooModel is a row of the zoo's index: a folder, the shapes of the random inputs and the values of the others.
type zooModel struct {
	conformance.Case
	shapes map[string]tensor.Shape
	values map[string]any
}

func zoo(t *testing.T) (models []zooModel) {
	folder := modeltest.Shared(t, "../zoo")
	index, err := os.ReadFile(filepath.Join(folder, "index.tsv"))
	require.NoError(t, err)
	for _, row := range slices.Collect(strings.Lines(string(index)))[1:] {
		fields := strings.Split(row, "\t")
		m := zooModel{Case: conformance.Case{Name: path.Base(fields[0]), FS: os.DirFS(filepath.Join(folder, fields[0])), Dir: "."}}
		require.NoError(t, json.Unmarshal([]byte(fields[1]), &m.shapes))
		require.NoError(t, json.Unmarshal([]byte(fields[2]), &m.values))
		models = append(models, m)
	}
	require.NotEmpty(t, models)
	return models
}

// flatten returns the numbers in nested lists, and their shape.
func flatten(value any) (numbers []float64, shape []int) {
	items, isList := value.([]any)
	if !isList {
		return []float64{value.(float64)}, nil
	}
	for _, item := range items {
		inner, innerShape := flatten(item)
		numbers, shape = append(numbers, inner...), innerShape
	}
	return numbers, append([]int{len(items)}, shape...)
}

func (m zooModel) inputs(model *core.Model) map[string]*tensor.Tensor {
	inputs, random := map[string]*tensor.Tensor{}, rand.New(rand.NewPCG(1, 2))
	for _, port := range model.Inputs() {
		shape, isRandom := m.shapes[port.Name]
		numbers := make([]float64, shape.Len())
		for i := range numbers {
			numbers[i] = random.Float64()
		}
		if !isRandom {
			numbers, shape = flatten(m.values[port.Name])
		}
		inputs[port.Name] = tensor.Must(tensor.New(numbers, shape...)).As(port.DType)
	}
	return inputs
}

// shrink makes less work of a model that takes any size, for a software device.
func (m zooModel) shrink(model *core.Model) {
	const side, iterations = 96, 70
	for _, port := range model.Inputs() {
		for axis, size := range m.shapes[port.Name] {
			if port.Shape[axis] == tensor.Unknown {
				m.shapes[port.Name][axis] = min(size, side)
			}
		}
	}
	if m.values["steps"] != nil {
		m.values["steps"] = float64(iterations)
	}
}

func TestVulkanTwoCuts(t *testing.T) {
	device := validatedGPU(t)
	hardware := hidden.Of(device)
	*hardware = idleGPU{*hardware}
	models := slices.DeleteFunc(zoo(t), func(m zooModel) bool { return m.Name != "UVDoc" && m.Name != layoutDetector })
	require.Len(t, models, 2)
	for _, m := range models {
		model := withWeights(t, m.Case)
		timings, err := session(t, model, core.Options{Device: device}).Profile(t.Context(), m.inputs(model))
		require.NoError(t, err, m.Name)
		submits, onCPU := cuts(timings)
		t.Logf("%s: %d cuts; on the CPU: %v", m.Name, submits, onCPU)
		require.Contains(t, []int{1, 2}, submits, "%s, with %v on the CPU", m.Name, onCPU)
	}
}

// matchRows puts the rows of a matrix in the order of those that are most like them in another.
func matchRows(got, want *tensor.Tensor) *tensor.Tensor {
	rowsOf := func(matrix *tensor.Tensor) [][]float32 {
		return slices.Collect(slices.Chunk(tensor.Values[float32](matrix), want.Shape()[1]))
	}
	rows := rowsOf(got)
	for i, wanted := range rowsOf(want) {
		distance := func(row []float32) (sum float32) {
			for j, value := range row {
				sum += (value - wanted[j]) * (value - wanted[j])
			}
			return sum
		}
		slices.SortFunc(rows[i:], func(a, b []float32) int { return cmp.Compare(distance(a), distance(b)) })
	}
	return tensor.Must(tensor.New(slices.Concat(rows...), got.Shape()...))
}

func TestZooOnVulkan(t *testing.T) {
	device := validatedGPU(t)
	for _, m := range zoo(t) {
		t.Run(m.Name, func(t *testing.T) {
			model := withWeights(t, m.Case)
			m.shrink(model)
			inputs := m.inputs(model)
			want, err := session(t, model, core.Options{}).Run(t.Context(), inputs)
			require.NoError(t, err)
			got, err := session(t, model, core.Options{Device: device}).Run(t.Context(), inputs)
			require.NoError(t, err)
			if m.Name == layoutDetector { // which sorts its boxes by scores that seeded weights leave a rounding error apart
				got[0] = matchRows(got[0], want[0])
			}
			for i := range want {
				require.NoError(t, conformance.DefaultTolerance.Compare(got[i], want[i]), "output %d", i)
			}
		})
	}
}
