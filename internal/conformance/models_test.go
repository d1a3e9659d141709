package conformance_test

import (
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/modeltest"
)

func TestSampleModel(t *testing.T) {
	cases, err := conformance.Find(os.DirFS("../../examples/sample"), "reader")
	require.NoError(t, err)
	checkModel(t, cases[0], load(t, cases[0]))
}

// realModels returns other people's models, which are not part of the repository.
func realModels(t testing.TB) []conformance.Case {
	cases, err := conformance.Find(os.DirFS(modeltest.Shared(t, "")), ".")
	require.NoError(t, err)
	return cases
}

func TestRealModels(t *testing.T) {
	for _, c := range realModels(t) {
		t.Run(c.Name, func(t *testing.T) {
			model := load(t, c)
			if c.Has("params.tsv") {
				seedWeights(t, c, model)
			}
			checkModel(t, c, model)
			require.Empty(t, model.Unsupported())
		})
	}
}

// seedWeights gives a model the weights that its expected values were computed with: for each row of
// params.tsv, NumPy's RandomState(crc32(name)).uniform(low, high, shape).
func seedWeights(t testing.TB, c conformance.Case, model *core.Model) {
	table, err := fs.ReadFile(c.FS, path.Join(c.Dir, "params.tsv"))
	require.NoError(t, err)
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		return value
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		name, low, high := fields[0], number(fields[3]), number(fields[4])
		dtype, err := tensor.ParseDType(fields[1])
		require.NoError(t, err)
		var shape []int
		for size := range strings.FieldsSeq(fields[2]) {
			shape = append(shape, int(number(size)))
		}
		weights := tensor.Must(tensor.Zeros(tensor.Float64, shape...))
		values, random := tensor.Values[float64](weights), newTwister(crc32.ChecksumIEEE([]byte(name)))
		for i := range values {
			values[i] = low + float64((high-low)*random.float())
		}
		model.Params[name] = weights.As(dtype)
	}
	require.NoError(t, model.Infer(model.Registry))
}

// twister is the 32-bit Mersenne Twister.
type twister struct {
	state [624]uint32
	next  int
}

func newTwister(seed uint32) *twister {
	r := &twister{}
	for i := range r.state {
		r.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i) + 1
	}
	return r
}

func (r *twister) word() uint32 {
	i, n := r.next, len(r.state)
	r.next = (i + 1) % n
	mixed := r.state[i]&0x80000000 | r.state[r.next]&0x7fffffff
	y := r.state[(i+397)%n] ^ mixed>>1 ^ mixed&1*0x9908b0df
	r.state[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

func (r *twister) float() float64 {
	return (float64(r.word()>>5)*(1<<26) + float64(r.word()>>6)) / (1 << 53)
}
