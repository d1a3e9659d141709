package table_test

import (
	"context"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/table"
	"github.com/pir/pir/core/tensor"
)

func load(t *testing.T, name string, files map[string][]byte) *core.Model {
	fsys := fstest.MapFS{}
	for file, data := range files {
		fsys[file] = &fstest.MapFile{Data: data}
	}
	model, err := core.LoadFS(fsys, name)
	require.NoError(t, err)
	return model
}

func parse(t *testing.T, text string) *core.Model {
	return load(t, "m.pir", map[string][]byte{"m.pir": []byte(text)})
}

// inEveryForm checks a program as it is written, and after a trip through a legacy file.
func inEveryForm(t *testing.T, text string, check func(t *testing.T, model *core.Model)) {
	files, err := core.Encode(parse(t, text), "m.pdmodel")
	require.NoError(t, err)
	t.Run("pir", func(t *testing.T) { check(t, parse(t, text)) })
	t.Run("legacy", func(t *testing.T) { check(t, load(t, "m.pdmodel", files)) })
}

// runOnce runs a model on one rank, and returns when its pushes are applied.
func runOnce(ctx context.Context, model *core.Model, hosted tables, inputs arrays) (outputs []*tensor.Tensor, err error) {
	err = serve(ctx, 1, hosted, func(ctx context.Context, _ core.Rank, client *table.Client) error {
		session, err := core.NewSession(model, core.Options{Tables: client})
		if err == nil {
			outputs, err = session.Run(ctx, inputs)
		}
		return err
	})
	return outputs, err
}

// recorder returns a table of vectors that start at 0, and so ends as minus the sum of what it is sent.
func recorder(t *testing.T, names ...string) *table.Table {
	values := arrays{}
	for _, name := range names {
		values[name] = vector(0, 0)
	}
	return dense(t, table.SGD{Rate: 1}, values)
}

const dataNorm = `
%%ids = "data"() {name: "ids", shape: [-1, 1], dtype: int64}
%%g = "data"() {name: "g", shape: [2], dtype: float32}
(%%0 "w@GRAD") = "scale"(%%g) {scale: 1}
(%%1 "dn.batch_size@GRAD") = "scale"(%%g) {scale: 1}
(%%2 "dn.batch_sum@GRAD") = "scale"(%%g) {scale: 2}
(%%3 "dn.batch_square_sum@GRAD") = "scale"(%%g) {scale: 1}
%%list = "builtin.combine"(%%ids)
"push_dense"(%%list) {table_id: 2, scale_data_norm: %v, input_names: ["w@GRAD", "dn.batch_size@GRAD", "dn.batch_sum@GRAD", "dn.batch_square_sum@GRAD"]}
%%later = "add"(%%0, %%2)
"fetch"(%%later) {name: "later", col: 0}`

func TestPushDenseScalesDataNormByTheBatchSize(t *testing.T) {
	rows := tensor.Must(tensor.Zeros(tensor.Int64, 4, 1))
	for name, c := range map[string]struct {
		scale                     float64
		ids                       *tensor.Tensor
		size, sum, squares, later *tensor.Tensor
	}{
		"no scale":  {-1, rows, vector(-4, -8), vector(-8, -16), vector(-4, -8), vector(12, 24)},
		"rows":      {0.5, rows, vector(-1, -2), vector(-2, -4), vector(-2.5, -3.5), vector(6, 12)},
		"sequences": {0, tensor.Must(rows.WithLoD([]int{0, 1, 3}, []int{0, 1, 2, 4})), vector(-2, -4), vector(-4, -8), vector(-2, -4), vector(8, 16)},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryForm(t, fmt.Sprintf(dataNorm, c.scale), func(t *testing.T, model *core.Model) {
				recorded := recorder(t, "w", "dn.batch_size", "dn.batch_sum", "dn.batch_square_sum")
				outputs, err := runOnce(t.Context(), model, tables{2: recorded}, arrays{"ids": c.ids, "g": vector(4, 8)})
				require.NoError(t, err)
				want := arrays{"w": vector(-4, -8), "dn.batch_size": c.size, "dn.batch_sum": c.sum, "dn.batch_square_sum": c.squares}
				assert.Equal(t, table.Snapshot{Values: want, Version: 1}, recorded.Snapshot())
				assert.Equal(t, c.later, outputs[0], "the scaling is in place")
			})
		})
	}
}

const feedG = `
%g = "data"() {name: "g", shape: [-1], dtype: float32}
%ids = "builtin.combine"(%g)
`

const pushW = `
"push_dense"(%ids) {table_id: 1, input_names: ["w@GRAD"]}
`

func TestPushDenseFindsTheLatestValueOfAName(t *testing.T) {
	for name, body := range map[string]string{
		"a fetch":         `%0 = "scale"(%g) {scale: 3}` + "\n" + `"fetch"(%0) {name: "w@GRAD", col: 0}` + pushW,
		"a shadow_output": `%0 = "scale"(%g) {scale: 3}` + "\n" + `"builtin.shadow_output"(%0) {output_name: "w@GRAD"}` + pushW,
		"in place":        `(%0 "w@GRAD") = "assign"(%g)` + "\n" + `"scale_"(%0) {scale: 3}` + pushW + `"scale_"(%0) {scale: 5}`,
		"two pushes":      `(%0 "w@GRAD") = "assign"(%g)` + pushW + `(%1 "w@GRAD") = "add"(%g, %g)` + pushW,
		"a loop": `(%0 "w@GRAD") = "assign"(%g)
			%zero = "full"() {shape: [1], value: 0, dtype: int64}
			%three = "full"() {shape: [1], value: 3, dtype: int64}
			%start = "less_than"(%zero, %three)
			%end = "while"(%start, %zero) {
			^%i: tensor<1xi64>` + pushW + `%next = "scale"(%i) {bias: 1}
				%again = "less_than"(%next, %three)
				"cf.yield"(%again, %next)
			}`,
	} {
		recorded := recorder(t, "w")
		_, err := runOnce(t.Context(), parse(t, feedG+body), tables{1: recorded}, arrays{"g": vector(1, 2)})
		require.NoError(t, err, name)
		assert.Equal(t, vector(-3, -6), recorded.Snapshot().Values["w"], name)
	}
}

func TestPushDenseRefusals(t *testing.T) {
	const define = `(%0 "w@GRAD") = "assign"(%g)` + "\n"
	for want, c := range map[string]struct {
		body string
		g    *tensor.Tensor
	}{
		"input_names has w@GRAD, but no value before": {pushW + define, vector(1, 2)},
		"table_id is -1, want 1 or more":              {`"push_dense"(%ids)`, vector(1, 2)},
		"cannot push to table 7":                      {`"push_dense"(%ids) {table_id: 7}`, vector(1, 2)},
		"two gradients of w":                          {define + `"push_dense"(%ids) {table_id: 1, input_names: ["w@GRAD", "w@GRAD"]}`, vector(1, 2)},
		"the batch size 0":                            {define + pushW, vector()},
		"the gradient of w is float32[1]":             {define + pushW, vector(1)},
	} {
		_, err := runOnce(t.Context(), parse(t, feedG+c.body), tables{1: recorder(t, "w")}, arrays{"g": c.g})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "push_dense")
	}
}

func twoSlots(attrs string) string {
	return `
%a = "data"() {name: "a", shape: [-1, 1], dtype: int64}
%b = "data"() {name: "b", shape: [-1, 1], dtype: int64}
%g = "data"() {name: "g", shape: [-1, 2], dtype: float32}
%first = "assign"(%g)
%second = "scale"(%g) {scale: 10}
%ids = "builtin.combine"(%a, %b)
%w = "builtin.combine"(%g, %g)
%gradients = "builtin.combine"(%first, %second)
%out = "push_sparse_v2"(%ids, %w, %gradients) {table_id: 1, ` + attrs + `}
%last = "builtin.slice"(%out) {index: 1}
"fetch"(%last) {name: "last", col: 0}`
}

func slotInputs(b ...int64) arrays {
	return arrays{"a": tensor.Must(tensor.New([]int64{0, 2}, 2, 1)), "b": tensor.Must(tensor.New(b, len(b), 1)), "g": pairs(1, 2, 3, 4)}
}

func TestPushSparseSendsTheRowsOfAllSlots(t *testing.T) {
	for attrs, want := range map[string]*tensor.Tensor{
		`padding_id: 0`:  pairs(0, 0, -30, -40, -13, -24),
		`padding_id: -1`: pairs(-1, -2, -30, -40, -13, -24),
		`accessor_class: "DownpourSparseValueAccessor"`:                           pairs(0, 0, -60, -80, -26, -48),
		`accessor_class: "DownpourSparseValueAccessor", scale_sparse_grad: false`: pairs(0, 0, -30, -40, -13, -24),
	} {
		recorded := counter(t, 3)
		outputs, err := runOnce(t.Context(), parse(t, twoSlots("embedding_dim: 2, "+attrs)), tables{1: recorded}, slotInputs(2, 1))
		require.NoError(t, err)
		assert.Equal(t, table.Snapshot{Values: arrays{"rows": want}, Version: 1}, recorded.Snapshot(), attrs)
		assert.Equal(t, pairs(10, 20, 30, 40), outputs[0])
	}
}

func TestPushSparseInAFileOfPaddle(t *testing.T) {
	model, err := core.Load("testdata/push_sparse_v2.pdmodel")
	require.NoError(t, err)
	rows := tensor.Must(tensor.Zeros(tensor.Float32, 2, 4))
	recorded := sparse(t, table.SGD{Rate: 1}, rows)
	_, err = runOnce(t.Context(), model, tables{1: recorded}, arrays{
		"ids": tensor.Must(tensor.New([]int64{1}, 1, 1)), "w": rows, "grad": tensor.Must(vector(1, 2, 3, 4).Reshape(1, 4)),
	})
	require.NoError(t, err)
	assert.Equal(t, []float32{0, 0, 0, 0, -1, -2, -3, -4}, floats(recorded.Snapshot().Values["rows"]))
}

func TestPushSparseRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		attrs string
		b     []int64
	}{
		"want embedding_dim, 3, floats for each of 2 ids": {`embedding_dim: 3`, []int64{1, 1}},
		"ids[1] has the batch size 1, want 2":             {`embedding_dim: 2`, []int64{1}},
		"rows has no row 3":                               {`embedding_dim: 2`, []int64{1, 3}},
		`ctr_label_name is "click"`:                       {`embedding_dim: 2, ctr_label_name: "click"`, []int64{1, 1}},
	} {
		_, err := runOnce(t.Context(), parse(t, twoSlots(c.attrs)), tables{1: counter(t, 3)}, slotInputs(c.b...))
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "push_sparse_v2")
	}
}

func TestWithoutTablesAPushOnlyWarnsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		inputs arrays
		want   *tensor.Tensor
	}{
		"push_dense":     {fmt.Sprintf(dataNorm, 0.5), arrays{"ids": slotInputs()["a"], "g": vector(4, 8)}, vector(12, 24)},
		"push_sparse_v2": {twoSlots("embedding_dim: 2"), slotInputs(1, 1), pairs(10, 20, 30, 40)},
	} {
		var warnings []string
		session, err := core.NewSession(parse(t, c.text), core.Options{Warn: func(message string) { warnings = append(warnings, message) }})
		require.NoError(t, err)
		for range 2 {
			outputs, err := session.Run(t.Context(), c.inputs)
			require.NoError(t, err)
			assert.Equal(t, c.want, outputs[0])
		}
		assert.Equal(t, []string{"pd_op." + name + " has no effect, since there are no parameter tables"}, warnings)
	}
}

func TestPushesGoBesideCollectives(t *testing.T) {
	model, recorded := parse(t, feedG+`(%0 "w@GRAD") = "c_reduce_sum"(%g)`+pushW), recorder(t, "w")
	require.NoError(t, serve(t.Context(), 4, tables{1: recorded}, func(ctx context.Context, rank core.Rank, client *table.Client) error {
		session, err := core.NewSession(model, core.Options{Rank: rank, Tables: client})
		for step := 0; step < 10 && err == nil; step++ {
			_, err = session.Run(ctx, arrays{"g": vector(1, float32(rank.ID()))})
		}
		return err
	}))
	// The root pushes the sum, and the others what they have.
	assert.Equal(t, table.Snapshot{Values: arrays{"w": vector(-70, -120)}, Version: 40}, recorded.Snapshot())
}
