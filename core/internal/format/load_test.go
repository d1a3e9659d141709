package format_test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/format/params"
	"github.com/pir/pir/core/internal/format/programdesc"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/tensor"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// files holds contents by path.
type files map[string]string

func (f files) load(name string) (*format.Model, error) {
	fsys := fstest.MapFS{}
	for path, data := range f {
		fsys[path] = &fstest.MapFile{Data: []byte(data)}
	}
	return format.Load(fsys, name, ops.Registry())
}

func testdata(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

func assertGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile("testdata/"+name, []byte(got), 0o644))
	}
	assert.Equal(t, testdata(t, name), got)
}

// legacyGraph returns a ProgramDesc that has only parameters of these names, each of one float.
func legacyGraph(names ...string) string {
	block := &programdesc.Block{Parent: -1}
	for _, name := range names {
		oneFloat := programdesc.VarType{Kind: programdesc.Dense, DType: tensor.Float32, Dims: tensor.Shape{1}}
		block.Vars = append(block.Vars, &programdesc.Var{Name: name, Type: oneFloat, Persistable: true})
	}
	return string(programdesc.Write(&programdesc.Program{Blocks: []*programdesc.Block{block}, Version: 2006002}))
}

// weights returns a file with a tensor for each value.
func weights(t testing.TB, values ...float32) string {
	var file bytes.Buffer
	for _, value := range values {
		require.NoError(t, params.Write(&file, []*tensor.Tensor{tensor.Vector(value)}))
	}
	return file.String()
}

func TestLoadsWhatPaddleSaved(t *testing.T) {
	model, err := format.Load(os.DirFS("testdata"), "paddle.json", ops.Registry())
	require.NoError(t, err)
	assert.Equal(t, "PIR JSON version 3", model.Format)
	assert.Equal(t, []float32{1.5, -2}, tensor.Values[float32](model.Program.Params["w"]))
	assertGolden(t, "paddle.golden", model.Program.String())
}

func TestFindsTheFiles(t *testing.T) {
	json, jsonWeights, legacy := testdata(t, "paddle.json"), testdata(t, "paddle.pdiparams"), legacyGraph("w", "b")
	text := testdata(t, "paddle.golden")
	wideText, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, c := range []struct {
		graph, weights string
		files          files
	}{
		{"m/模型 1.json", "m/模型 1.pdiparams", files{"m/模型 1.json": "\ufeff" + json + "\r\n", "m/模型 1.pdiparams": jsonWeights}},
		{"m/a.json", "", files{"m/a.json": json, "m/config.json": "{}", "m/vocab.json": "", "m/._a.pdmodel": "x", "m/a.onnx": "x"}},
		{"m/a.pir", "m/a.pdiparams", files{"m/a.pir": wideText, "m/a.pdiparams": jsonWeights}},
		{"m/A.PIR", "", files{"m/A.PIR": text}},
		{"m/a.pdmodel", "m/a.pdiparams", files{"m/a.pdmodel": legacy, "m/a.pdiparams": weights(t, 3, 1)}},
		{"m/__model__", "m/__params__", files{"m/__model__": legacy, "m/__params__": weights(t, 3, 1)}},
		{"m/model", "m/params", files{"m/model": legacy, "m/params": weights(t, 3, 1)}},
		{"m/__model__", "m", files{"m/__model__": legacy, "m/b": weights(t, 3), "m/w": weights(t, 1)}},
		{"m/__model__", "", files{"m/__model__": legacy}},
	} {
		for _, name := range []string{"m", c.graph} {
			model, err := c.files.load(name)
			require.NoError(t, err)
			assert.Equal(t, []string{c.graph, c.weights}, []string{model.Graph, model.Weights})
			if c.weights == "" {
				assert.Empty(t, model.Program.Params)
			} else {
				assert.Equal(t, []int{3}, model.Program.Params["b"].Ints())
			}
		}
	}
}

func TestWrongFiles(t *testing.T) {
	const (
		pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
		pickle  = "\x80\x04\x95\x10"
		onnx    = "\x08\x07\x12\x07pytorch"
	)
	json, legacy := testdata(t, "paddle.json"), legacyGraph("w", "b")
	var messages strings.Builder
	for _, wrong := range []files{
		{"m/a.json": ""},
		{"m/a.json": json[:100]},
		{"m/a.json": strings.Replace(json, `"version":3`, `"version":9`, 1)},
		{"m/a.json": "\n<!DOCTYPE html><title>404</title>"},
		{"m/a.json": json, "m/a.pdiparams": pointer},
		{"m/a.json": json, "m/a.pdiparams": weights(t, 1, 2)},
		{"m/a.json": json, "m/b.pdmodel": legacy},
		{"m/config.json": `{"layers": 2}`},
		{"m/a.pdmodel": pointer},
		{"m/a.pdmodel": legacy[:10]},
		{"m/a.pdmodel": "Entry not found"},
		{"m/inference.yml": "Global:\n"},
		{"m/a.pdmodel": legacy, "m/a.pdiparams": ""},
		{"m/a.pdmodel": legacy, "m/a.pdiparams": weights(t, 1, 2)[:55]},
		{"m/a.onnx": onnx},
		{"m/best.pdparams": pickle},
		{"m/a.tar.gz": "\x1f\x8b\x08"},
		{"m/a.pdiparams": weights(t, 1)},
		{"m/a.pir": `%0 = "relu"(%1)`},
		{"m/__model__": legacy, "m/b": weights(t, 1)},
		{"m/__model__": legacyGraph("../secret"), "secret": weights(t, 1)},
		{"m/__model__": legacyGraph(`..\secret`)},
		{"m/__model__": legacyGraph("C:/secret")},
		{"m/det/a.json": json, "m/rec/a.pdmodel": legacy},
	} {
		_, byFolder := wrong.load("m")
		require.ErrorAs(t, byFolder, new(*fs.PathError))
		fmt.Fprintln(&messages, byFolder)
		if _, byFile := wrong.load(slices.Sorted(maps.Keys(wrong))[0]); byFile != nil && byFile.Error() != byFolder.Error() {
			fmt.Fprintln(&messages, "  or:", byFile)
		}
	}
	assertGolden(t, "errors.golden", messages.String())
}

func TestMissingFileIsErrNotExist(t *testing.T) {
	_, err := files{}.load("a.json")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzLoad(f *testing.F) {
	f.Add("a.json", testdata(f, "paddle.json"))
	f.Add("a.pir", testdata(f, "paddle.golden"))
	f.Add("a.pdmodel", legacyGraph("w", "b"))
	f.Fuzz(func(t *testing.T, name, graph string) {
		model, err := files{name: graph}.load(name)
		if err != nil {
			require.ErrorAs(t, err, new(*fs.PathError))
			return
		}
		if saved, err := encode(model.Program, "b.json"); err == nil {
			_, err = saved.load("b.json")
			require.NoError(t, err)
		}
	})
}
