package ir_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/ops/builtin"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// dialects has just enough ops to show how the IR uses a registry.
var dialects = func() *op.Registry {
	registry, err := op.NewRegistry(append(declare.Defs(builtin.Defs()...),
		op.Def{Signature: "add(Tensor x, Tensor y) -> out", InferMeta: func(m *op.Meta) error {
			if !m.Type("x").Admits(m.Type("y")) {
				return fmt.Errorf("x is %v, but y is %v", m.Type("x"), m.Type("y"))
			}
			m.SetLike("out", "x")
			return nil
		}},
		op.Def{
			Signature: "tune(Tensor x, Tensor? mask, int count = 1, float gain = 1, int64[] axes = {}) -> out, spare",
			InferMeta: func(m *op.Meta) error {
				m.SetLike("out", "x")
				return nil
			},
		},
		op.Def{Signature: "while(Tensor cond, Any... inputs) -> Any... out", InferMeta: func(m *op.Meta) error {
			m.InferRegion(0, m.Types("inputs"))
			m.SetList("out", m.Types("inputs"))
			return nil
		}},
	)...)
	if err != nil {
		panic(err)
	}
	return registry
}()

// feedX is a line that defines %x.
const feedX = `%x = "data"() {name:"x", shape:[-1,3], dtype:float32}` + "\n"

func parse(t testing.TB, text string) *ir.Program {
	t.Helper()
	program, err := ir.Parse(text, dialects)
	require.NoError(t, err)
	return program
}

func find(t testing.TB, program *ir.Program, name string) *ir.Value {
	t.Helper()
	v, err := program.Find(name)
	require.NoError(t, err)
	return v
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func assertGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	assert.Equal(t, read(t, path), got)
}
