package optest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/internal/ops"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// Case is an op's name, its arguments in the order of its signature, and what is wanted of it.
type Case struct {
	Op   string
	Args []any
	Want string
}

// Call returns a case that wants nothing yet.
func Call(name string, args ...any) Case { return Case{Op: name, Args: args} }

// Gives returns the case with what is wanted of it.
func (c Case) Gives(want string) Case {
	c.Want = want
	return c
}

// Floats returns the type of a float32 tensor.
func Floats(shape ...int) ir.Type { return ir.TensorOf(tensor.Float32, shape...) }

// Ints returns the type of an int64 tensor.
func Ints(shape ...int) ir.Type { return ir.TensorOf(tensor.Int64, shape...) }

// Sizes returns the type of a list of sizes, of which some may be ir.UnknownInt.
func Sizes(sizes ...int) ir.Type { return Ints(len(sizes)).WithInts(sizes) }

// Infers wants of each case the type of its first result. Known sizes follow it, as in "tensor<2xi64> = [3 ?]".
func Infers(t *testing.T, cases ...Case) {
	t.Helper()
	for i, c := range cases {
		types, err := ops.Registry().InferMeta(c.Op, c.Args...)
		require.NoError(t, err, "case %d, %s", i, c.Op)
		got := types[0].String()
		if sizes, ok := infermeta.Contents(types[0]); ok {
			got += " = " + strings.ReplaceAll(fmt.Sprint(sizes), strconv.Itoa(ir.UnknownInt), "?")
		}
		assert.Equal(t, c.Want, got, "case %d, %s", i, c.Op)
	}
}

// Rejects wants of each case an error that holds the text.
func Rejects(t *testing.T, cases ...Case) {
	t.Helper()
	for i, c := range cases {
		_, err := ops.Registry().InferMeta(c.Op, c.Args...)
		assert.ErrorContains(t, err, c.Want, "case %d, %s", i, c.Op)
	}
}
