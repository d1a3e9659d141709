package ir_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

var samples = []string{"testdata/by_hand", "testdata/paddle_3.2", "testdata/paddle_older"}

func TestParseAndPrint(t *testing.T) {
	for _, sample := range samples {
		text := read(t, sample+".pir")
		printed := parse(t, text).String()
		assertGolden(t, sample+".golden", printed)
		assert.Equal(t, printed, parse(t, printed).String(), "not a fixed point")
		assert.Equal(t, printed, parse(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")).String(), "as Windows saves it")
	}
}

func anyAttr(depth int) *rapid.Generator[ir.Attr] {
	floats := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(0, -1)}))
	return rapid.Custom(func(t *rapid.T) ir.Attr {
		n, f, s := rapid.Int().Draw(t, "n"), floats.Draw(t, "f"), string(rapid.SliceOf(rapid.Byte()).Draw(t, "s"))
		choices := []ir.Attr{
			ir.Bool(n > 0), ir.Int32(n), ir.Int64(n), ir.Float32(f), ir.Float64(f), ir.Complex(complex(f, -f)), ir.String(s),
			ir.IntArray(nil), ir.IntArray{n, -1}, ir.DataType(uint(n) % 13), ir.Opaque{Tag: s, JSON: s},
			ir.Place{Kind: ir.PlaceKind(n % 7), Device: n % 2},
		}
		if depth > 0 {
			choices = append(choices, append(ir.Array{}, rapid.SliceOfN(anyAttr(depth-1), 0, 3).Draw(t, "items")...))
		}
		attr := rapid.SampledFrom(choices).Draw(t, "attr")
		return rapid.SampledFrom([]ir.Attr{attr, ir.Array{attr, attr}}).Draw(t, "alone or in a list")
	})
}

// exactly spells out every type and value within an attribute. Unlike ==, it tells -0 from 0 and takes NaN for NaN.
func exactly(attr ir.Attr) string {
	text := fmt.Sprintf("%T %#v", attr, attr)
	if array, ok := attr.(ir.Array); ok {
		for _, item := range array {
			text += exactly(item)
		}
	}
	return text
}

func TestAttributesSurviveWhateverTheSignatureSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.Just("axes"), rapid.String()).Draw(t, "name")
		attr := anyAttr(2).Draw(t, "attr")
		program := ir.NewProgram()
		feed := ir.NewOp("test.feed", nil, nil, ir.TensorOf(tensor.Int8))
		feed.Result(0).Name = name
		program.Body.Append(feed)
		program.Body.Append(ir.NewOp("pd_op.tune", feed.Results(), ir.Attrs{name: attr}))

		parsed, err := ir.Parse(program.String(), dialects)
		require.NoError(t, err)
		require.Equal(t, exactly(attr), exactly(parsed.Body.Last().Attrs[name]))
		require.Equal(t, name, parsed.Body.First().Result(0).Name)
	})
}

func TestWrittenTypesAreHints(t *testing.T) {
	program := parse(t, feedX+`%finer = "add"(%x, %x) -> tensor<5x?xf32>  %wrong = "add"(%x, %x) -> tensor<7xi64>`)
	assert.Equal(t, "tensor<5x3xf32>", find(t, program, "finer").Type.String())
	assert.Equal(t, "tensor<-1x3xf32>", find(t, program, "wrong").Type.String())
}

var wrongTexts = []string{
	"",
	"{\n" + feedX,
	feedX + "}",
	feedX + feedX,
	feedX + `%y = add(%x, %x)`,
	feedX + `%y = "add"(%x %x)`,
	feedX + `%y = "add"(%x, %z)`,
	feedX + `%y = "add"(%x)`,
	feedX + `%y = "ad"(%x, %x)`,
	feedX + `%y = "add(%x, %x)`,
	feedX + `%y = "add"(%x, %x) -> tensor<3xfloat>`,
	feedX + `%y = "add"(%x, %x) -> tensor<f32>, tensor<f32>`,
	feedX + `%y = "tune"(%x) {"größe": 1, count: 1.5}`,
	feedX + `%y = "tune"(%x) {count: (Int32)3000000000}`,
	feedX + `%y = "tune"(%x) {count: (Short)3}`,
	feedX + `%y = "tune"(%x) {count: 1, count: 2}`,
	feedX + `%y = "tune"(%x) {mode: fast}`,
	feedX + `"cf.yield"(%x)`,
	feedX + "%y = \"while\"(%x, %x) {\n^%a\n\t%b = \"add\"(%a)\n}",
	feedX + "%y = \"while\"(%x, %x) {\n^%a\n}\n%z = \"add\"(%a, %a)",
	`"test.deep"() {a:` + strings.Repeat("[", 1000),
	`%a = "test.deep"() -> ` + strings.Repeat("vec[", 1000),
	`%a = "test.deep"() -> tensor<` + strings.Repeat("1x", 33) + "b>",
	strings.Repeat(`"test.deep"() {`, 1000),
}

func TestErrorsShowThePlace(t *testing.T) {
	var messages strings.Builder
	for _, text := range wrongTexts {
		_, err := ir.Parse(text, dialects)
		require.ErrorAs(t, err, new(*ir.ParseError), text)
		fmt.Fprintf(&messages, "%v\n\n", err)
	}
	assertGolden(t, "testdata/errors.golden", messages.String())
}

func TestAMissingBracketIsBlamedOnItsOwnLine(t *testing.T) {
	unfinished := []string{`%y =`, `%y = "add"`, `%y = "add"(`, `%y = "add"(%x,`, `%y = "add"(%x, %x # why`,
		`%y = "add"(%x, %x) {`, `%y = "add"(%x, %x) {a: [1`, `%y = "add"(%x, %x) {a: [1]`, `%y = "add"(%x, %x) {a: 1,`}
	for _, line := range unfinished {
		for _, next := range []string{`%z = "add"(%x, %x)`, `(%1) = "pd_op.add" (%x, %x)`, `"test.sink"(%x)`, ""} {
			if line == `%y =` && strings.HasPrefix(next, `"`) {
				continue // together they are an op
			}
			_, err := ir.Parse(strings.TrimSpace(feedX)+"\n"+line+"\n\n# next\n"+next, dialects)
			var at *ir.ParseError
			require.ErrorAs(t, err, &at, "%s\n%s", line, next)
			assert.Equal(t, line, at.Source, "before %s: %v", next, err)
		}
	}
}

func TestFind(t *testing.T) {
	program := parse(t, feedX+`
		%1 "v" = "add"(%x, %x)
		%2 "v" = "add"(%1, %1)
		%3 = "while"(%x, %x) {
		^%arg_0
			%4 "v" = "add"(%arg_0, %arg_0)
		}`)
	loop := program.Body.Last()
	assert.Same(t, loop.Prev().Result(0), find(t, program, "v"))
	assert.Same(t, loop.Result(0), find(t, program, "%3"))
	assert.Same(t, loop.Regions()[0].Block().Args()[0], find(t, program, "%arg_0"))
	assert.Same(t, program.Body.First().Result(0), find(t, program, "%x"))
	_, err := program.Find("%5")
	assert.ErrorContains(t, err, `no value "%5"`)
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(read(f, sample+".pir"))
		f.Add(read(f, sample+".golden"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ir.Parse(text, dialects); err != nil {
			require.Contains(t, err.Error(), "^")
		}
		if program, err := ir.Parse(text, nil); err == nil {
			again, err := ir.Parse(program.String(), nil)
			require.NoError(t, err)
			require.Equal(t, program.String(), again.String())
		}
	})
}
