package translate_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/format/translate"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/testenv"
)

// Reading a legacy program follows Paddle 2.6.2, so this shows what that Paddle would answer.
// The cases that cannot be written are in testdata/refused.txt.
func TestCasesGiveTheirAnswersAsLegacyPrograms(t *testing.T) {
	var refused strings.Builder
	for _, suite := range []string{"ops-pir", "ops-pir33", "ops-legacy", "translate"} {
		cases, err := conformance.Find(openSuite(t, suite), ".")
		require.NoError(t, err)
		for i, c := range cases {
			if !testenv.Sampled(i) {
				continue
			}
			source, err := core.LoadFS(c.FS, c.Dir)
			require.NoError(t, err)
			files, err := format.Encode(source.Program, source.Registry, "model.pdmodel")
			if err != nil {
				_, reasons, _ := strings.Cut(err.Error(), ": ")
				fmt.Fprintf(&refused, "%s/%s: %s\n", suite, c.Name, reasons)
				continue
			}
			t.Run(suite+"/"+c.Name, func(t *testing.T) { check(t, c, files, len(source.Unsupported()) == 0) })
		}
	}
	if !testing.Short() {
		assertGolden(t, "testdata/refused.txt", refused.String())
	}
}

func check(t *testing.T, c conformance.Case, files []format.File, runs bool) {
	folder := fstest.MapFS{}
	for _, file := range files {
		var contents bytes.Buffer
		require.NoError(t, file.Write(&contents))
		folder[file.Name] = &fstest.MapFile{Data: contents.Bytes()}
	}
	model, err := core.LoadFS(folder, ".")
	require.NoError(t, err)
	if c.Judged() && runs {
		session, err := core.NewSession(model, core.Options{Unoptimized: true})
		require.NoError(t, err)
		require.NoError(t, c.Check(t.Context(), session))
	}
}

func parse(t *testing.T, text string) *ir.Program {
	t.Helper()
	p, err := ir.Parse(`%x = "data"() {name:"x",shape:[2,3],dtype:float32}`+"\n"+text, ops.Registry())
	require.NoError(t, err)
	return p
}

func TestAllRefusalsComeInOneError(t *testing.T) {
	_, err := translate.ToLegacy(parse(t, `
		%a = "copysign"(%x, %x)
		%b = "cast"(%a) {dtype:float16}
		%c = "custom_op.mine"(%a) : (tensor<2x3xf32>) -> tensor<f32>`), ops.Registry())
	assert.EqualError(t, err, "these ops cannot be written for Paddle 2.6.2: custom_op.mine (it is not a known op); "+
		"pd_op.cast (it truncates to float16, where Paddle 3 rounds); pd_op.copysign (it has no such op)")
}

func TestOnlyLiteralsBecomeAttributes(t *testing.T) {
	written, err := translate.ToLegacy(parse(t, `
		%flat = "full_int_array"() {value:[-1]}
		%row = "reshape"(%x, %flat)
		%sizes = "shape"(%x)
		%back = "reshape"(%row, %sizes)
		%out = "fetch"(%back) {name:"out",col:0}`), ops.Registry())
	require.NoError(t, err)
	var types []string
	for _, o := range written.Blocks[0].Ops {
		types = append(types, o.Type)
	}
	require.Equal(t, []string{"feed", "reshape2", "shape", "reshape2", "fetch"}, types)
	byAttribute, byTensor := written.Blocks[0].Ops[1], written.Blocks[0].Ops[3]
	assert.Equal(t, ir.IntArray{-1}, byAttribute.Attrs["shape"].Value)
	assert.Equal(t, written.Blocks[0].Ops[2].Outputs["Out"], byTensor.Inputs["Shape"], "a feed's declared sizes are not fixed")
	assert.Equal(t, []string{"out"}, byTensor.Outputs["Out"])
}

func TestAttributesThatTheTargetCannotHold(t *testing.T) {
	_, err := translate.ToLegacy(parse(t, `%counts = "histogram"(%x) {bins:4,min:-1.5,max:2}`), ops.Registry())
	require.ErrorContains(t, err, "no place for this min")

	written, err := translate.ToLegacy(parse(t, `
		%ones = "full"() {shape:[3],value:1,dtype:float32}
		%y, %a, %b, %c, %d, %e = "batch_norm"(%x, %ones, %ones) {is_test:true,epsilon:0.01}
		%out = "fetch"(%y) {name:"out",col:0}`), ops.Registry())
	require.NoError(t, err)
	for _, o := range written.Blocks[0].Ops {
		assert.NotEqual(t, "batch_norm", o.Type, "it is written as its decomposition")
	}
}
