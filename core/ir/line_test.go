package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/ir"
)

func TestOpsKeepTheirLines(t *testing.T) {
	program, err := ir.Parse("# a comment\r\n%a = \"x.a\"()\n\n\"x.loop\"(%a) {\n%b = \"x.b\"(\n%a)\n}\n\"x.c\"()", nil)
	require.NoError(t, err)
	program.Body.Insert(ir.NewOp("x.new", nil, nil), program.Body.Last())
	lines := map[string]int{}
	for op := range program.Clone().Body.Walk() {
		lines[op.Name] = op.Line
	}
	assert.Equal(t, map[string]int{"x.a": 2, "x.loop": 4, "x.b": 5, "x.new": 8, "x.c": 8}, lines)
}
