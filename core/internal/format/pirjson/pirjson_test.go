package pirjson_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/internal/format/pirjson"
	"github.com/pir/pir/core/ir"
)

// fromPaddle returns a program with parameters, a vector and a loop, as Paddle 3.2.2 saved it.
func fromPaddle(t testing.TB) []byte {
	data, err := os.ReadFile("../testdata/paddle.json")
	require.NoError(t, err)
	return data
}

func read(t require.TestingT, data []byte) *ir.Program {
	program, _, err := pirjson.Read(data)
	require.NoError(t, err)
	return program
}

func write(t require.TestingT, program *ir.Program) []byte {
	data, err := pirjson.Write(program)
	require.NoError(t, err)
	return data
}

func withOps(ops string) []byte {
	return []byte(`{"base_code":{"magic":"pir","version":1},"program":{"regions":[{"blocks":[{"ops":[` + ops + `]}]}]}}`)
}

func withAttr(attr string) []byte { return withOps(`{"#":"1.f","A":[{"N":"a","AT":` + attr + `}]}`) }

func TestLayoutAndKeyOrderDoNotMatter(t *testing.T) {
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, fromPaddle(t), "\r", "\t"))
	assert.Equal(t, read(t, fromPaddle(t)).String(), read(t, indented.Bytes()).String())
	assert.Equal(t, ir.Int32(3), read(t, withAttr(`{"D":3,"#":"0.a_i32"}`)).Body.First().Attrs["a"])
}

func TestWritingKeepsTheProgram(t *testing.T) {
	program := read(t, fromPaddle(t))
	data := write(t, program)
	assert.True(t, json.Valid(data))
	assert.Equal(t, program.String(), read(t, data).String())
}

func TestAttributes(t *testing.T) {
	for text, want := range map[string]ir.Attr{
		`{"#":"0.a_i64","D":9007199254740993}`:         ir.Int64(9007199254740993),
		`{"#":"0.a_f32","D":0.10000000149011612}`:      ir.Float32(0.1),
		`{"#":"0.a_f64","VD":"-INF"}`:                  ir.Float64(math.Inf(-1)),
		`{"#":"0.a_c64","D":[1,-2]}`:                   ir.Complex(1 - 2i),
		`{"#":"0.a_str","D":"\/\n\u00e9\ud83d\ude00"}`: ir.String("/\né😀"),
		`{"#":"1.a_scalar","D":["int32",7]}`:           ir.Int64(7),
		`{"#":"1.a_dtype","D":"Undefined(ALL_DTYPE)"}`: ir.DataType(0),
		`{"#":"1.a_dtype","D":"pstring"}`:              ir.Opaque{Tag: "1.a_dtype", JSON: `"pstring"`},
		`{"#":"1.a_place","D":[2,1,""]}`:               ir.Place{Kind: ir.GPU, Device: 1},
		`{"#":"4.a_mesh","D":[[2],{"x":null}]}`:        ir.Opaque{Tag: "4.a_mesh", JSON: `[[2],{"x":null}]`},
	} {
		program := read(t, withAttr(text))
		assert.Equal(t, want, program.Body.First().Attrs["a"])
		assert.Equal(t, want, read(t, write(t, program)).Body.First().Attrs["a"])
	}
}

func TestNaNIsWrittenAsPaddleReadsIt(t *testing.T) {
	assert.Contains(t, string(write(t, read(t, withAttr(`{"#":"0.a_f32","VD":"NaN"}`)))), `"VD":"NAN"`)
}

func TestEveryBitOfFloatsAndStringsSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		program := ir.NewProgram()
		program.Body.Append(ir.NewOp("custom_op.f", nil, ir.Attrs{
			"float":  ir.Float32(rapid.Float32().Draw(t, "float")),
			"double": ir.Float64(rapid.Float64().Draw(t, "double")),
			"zero":   ir.Float64(math.Copysign(0, -1)),
			"string": ir.String(rapid.String().Draw(t, "string")),
		}))
		data := write(t, program)
		require.True(t, json.Valid(data))
		require.Equal(t, program.String(), read(t, data).String())
	})
}

func TestPersistableDataIsAParameter(t *testing.T) {
	program := read(t, withOps(`{"#":"1.data","A":[{"N":"name","AT":{"#":"0.a_str","D":"mean"}}],
		"OA":[{"N":"persistable","AT":{"#":"0.a_array","D":[{"#":"0.a_bool","D":true}]}}]}`))
	name, isParameter := program.Body.First().ParameterName()
	assert.True(t, isParameter)
	assert.Equal(t, "mean", name)
}

func TestWrongJSON(t *testing.T) {
	const (
		result = `{"#":"1.f","O":[{"%":1,"TT":{"#":"NULL"}}]}`
		user   = `{"#":"1.g","I":[{"%":1}]}`
		open   = `{"#":"1.if","regions":[{"blocks":[{"ops":[`
		shut   = `]}]}]}`
	)
	for message, data := range map[string][]byte{
		"not a Paddle program":                  []byte(`{"vocab_size":10}`),
		"line 2, column 3":                      []byte("{\n  'a': 1}"),
		"want the end of the file":              append(withOps(""), '}'),
		"version is 5, from a newer Paddle":     bytes.Replace(withOps(""), []byte(":1}"), []byte(":5}"), 1),
		"JSON nests deeper":                     bytes.Repeat([]byte("["), 1<<20),
		"regions nest deeper":                   withOps(strings.Repeat(open, 65) + strings.Repeat(shut, 65)),
		"value 1 is defined twice":              withOps(result + "," + result),
		"value 1 is not defined before":         withOps(open + result + shut + "," + user),
		`want an object with the key "#"`:       withOps(`7`),
		"want a list of at least 4":             withOps(`{"#":"p","A":[0]}`),
		"found 1e10, want an integer of 32":     withAttr(`{"#":"0.a_i32","D":1e10}`),
		"want a string with valid escapes":      withAttr(`{"#":"0.a_str","D":"\u12"}`),
		`found "many", want a list`:             withAttr(`{"#":"0.a_array","D":"many"}`),
		"found 1, want true or false":           withAttr(`{"#":"0.a_bool","D":1}`),
		`found "huge", want NaN, INF or -INF`:   withAttr(`{"#":"0.a_f32","VD":"huge"}`),
		`found "half", want a number`:           withAttr(`{"#":"0.a_f32","D":"half"}`),
		`want an object with the key "regions"`: []byte(`{"base_code":{"magic":"pir","version":3},"program":null}`),
	} {
		_, _, err := pirjson.Read(data)
		assert.ErrorContains(t, err, message)
	}
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	whole := bytes.TrimSpace(fromPaddle(t))
	for size := range len(whole) {
		_, _, err := pirjson.Read(whole[:size])
		require.EqualError(t, err, "the JSON is cut off")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fromPaddle(f))
	f.Add(withAttr(`{"#":"0.a_str","D":"\/\n\u00e9\ud83d\ude00"}`))
	f.Add(withAttr(`{"#":"1.a_scalar","D":["complex64",7,1]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		program, _, err := pirjson.Read(data)
		if err != nil {
			return
		}
		if written, err := pirjson.Write(program); err == nil {
			require.Equal(t, string(written), string(write(t, read(t, written))))
		}
	})
}

func BenchmarkRead(b *testing.B) {
	data := fromPaddle(b)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		read(b, data)
	}
}

func TestAParameterThatIsNotPersistableHasNoWeights(t *testing.T) {
	program, _, err := pirjson.Read([]byte(`{"base_code":{"magic":"pir","version":3},"program":{"regions":[{"blocks":[{"ops":[
		{"#":"p","A":[0,1,1,"dropout_state"],"OA":[0,1,0],"O":{"%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_ui8"},[],"NCHW",[],0]}}}]}]}]}}`))
	require.NoError(t, err)
	require.Equal(t, "pd_op.full", program.Body.First().Name)
}
