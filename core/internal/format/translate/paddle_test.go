package translate_test

import (
	"archive/zip"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/internal/format"
	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/ops/control"
	"github.com/pir/pir/core/ir"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// deliberate gives the reason for each case whose translation is not Paddle's.
// What differs is in testdata/differences.txt.
var deliberate = map[string]string{
	"backward_ops":               "a gradient op becomes the ops that the rule of its forward op builds",
	"conditional_block_in_while": yielded,
	"while":                      yielded,
	"while_tensor_array":         yielded,
	"while_zero_trips":           yielded,
	"elementwise_axis":           unsized,
	"elementwise_axis_dynamic":   unsized,
	"mul":                        unsized,
	"push_sparse_v2":             "Paddle loses the operands Ids and W; the result replaces the variable without the in-place form",
	"reduce_all":                 "Paddle ignores reduce_all where dim is set, and so gives another answer",
	"reshape_shape_tensor":       "a shape that is one tensor needs no vector around it",
}

const (
	yielded = "a loop's body yields its new values, and does not also write over the old ones"
	unsized = "Paddle builds a feed's declared sizes into the program, or computes them; a feed here may have any"
)

func TestTranslationsAreThoseOfPaddle(t *testing.T) {
	cases := openSuite(t, "translate")
	texts, err := fs.Glob(cases, "*/paddle.txt")
	require.NoError(t, err)
	require.NotEmpty(t, texts)

	var report strings.Builder
	for _, file := range texts {
		name := path.Dir(file)
		text, err := fs.ReadFile(cases, file)
		require.NoError(t, err)
		if strings.HasPrefix(string(text), "# Paddle fails") {
			continue
		}
		theirs, err := ir.Parse(string(text), nil)
		require.NoError(t, err, name)
		ours, err := format.Load(cases, name, ops.Registry())
		require.NoError(t, err, name)

		lines := difference(outline(theirs), outline(ours.Program))
		assert.Equal(t, deliberate[name] != "", len(lines) > 0, "%s must have a reason if, and only if, it differs: %q", name, lines)
		if len(lines) > 0 {
			fmt.Fprintf(&report, "%s: %s\n%s\n\n", name, deliberate[name], strings.Join(lines, "\n"))
		}
	}
	assertGolden(t, "testdata/differences.txt", report.String())
}

func openSuite(t *testing.T, name string) fs.FS {
	t.Helper()
	archive, err := zip.OpenReader("../../../../internal/conformance/testdata/" + name + ".zip")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, archive.Close()) })
	return archive
}

func assertGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(got), 0o644))
	}
	want, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "run with -update if this is meant")
}

// outline gives a line for each op: its name, where its operands come from, and the types of the results that
// matter. Paddle gives the others, such as a batch norm's saved mean, any type. Its text has no types for a loop's
// results, and no shapes for arrays.
func outline(p *ir.Program) []string {
	var lines []string
	for o := range p.Body.Walk() {
		var operands, results []string
		for _, v := range o.Operands() {
			operands = append(operands, origin(v))
		}
		for i, v := range o.Results() {
			t := v.Type
			if t.Kind == ir.TensorArray {
				t.Shape = nil
			}
			if (i == 0 || v.NumUses() > 0) && o.Name != control.WhileOp {
				results = append(results, t.String())
			}
		}
		lines = append(lines, fmt.Sprintf("%s(%s) -> %s", label(o), strings.Join(operands, ", "), strings.Join(results, ", ")))
	}
	return lines
}

func origin(v *ir.Value) string {
	switch {
	case v == nil:
		return "none"
	case v.Op() == nil:
		return fmt.Sprint("arg", v.Index())
	case v.Index() > 0:
		return fmt.Sprint(label(v.Op()), "#", v.Index())
	}
	return label(v.Op())
}

// label names an op, with the attribute that tells it from its like.
func label(o *ir.Op) string {
	name := strings.TrimPrefix(o.Name, "pd_op.")
	for _, key := range []string{"name", "parameter_name", "index", "value"} {
		if numbers, ok := attrconv.Floats(o.Attrs[key]); ok {
			return name + fmt.Sprintf("%.6g", numbers)
		}
		if text, ok := o.Attrs[key].(ir.String); ok {
			return name + "[" + string(text) + "]"
		}
	}
	return name
}

// difference lists the lines that only Paddle has, after a minus, and those that only we have, after a plus.
func difference(theirs, ours []string) []string {
	var lines []string
	for _, line := range theirs {
		if i := slices.Index(ours, line); i >= 0 {
			ours = slices.Delete(ours, i, i+1)
		} else {
			lines = append(lines, "- "+line)
		}
	}
	for _, line := range ours {
		lines = append(lines, "+ "+line)
	}
	return lines
}
