package simd

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// tiny has two registers of each kind.
type tiny struct{ Backend }

func (tiny) Target() Target { return Target{Name: "Tiny", Lanes: 4, Vectors: 2, Ints: 2} }

func (tiny) Temporaries(Instruction) int { return 0 }

func compile(body func(b *Builder)) ([]Function, error) {
	return Kernel{Name: "test", Body: func(b *Builder, _ int) { body(b) }}.Compile(tiny{})
}

func TestSetCostsNoMove(t *testing.T) {
	functions, err := compile(func(b *Builder) {
		sum, x := b.Const(0), b.Const(1)
		b.Set(sum, b.MulAdd(x, x, sum))
	})
	require.NoError(t, err)
	require.Len(t, functions[0].Code, 3)
	require.Equal(t, Instruction{Op: OpMulAdd, Out: 1, In: []Vec{2, 2, 1}}, functions[0].Code[2])
}

func TestWhatEntersALoopKeepsItsRegister(t *testing.T) {
	body := func(b *Builder, x Vec) {
		b.StoreFirst(Field("out"), x)
		b.StoreFirst(Field("out"), b.Add(b.Const(2), b.Const(3)))
	}
	_, err := compile(func(b *Builder) { body(b, b.Const(1)) })
	require.NoError(t, err)
	_, err = compile(func(b *Builder) {
		x := b.Const(1)
		b.Consume(b.Arg("n"), 1, func() { body(b, x) })
	})
	require.ErrorContains(t, err, "needs more than 2 vector registers")
}

func TestARegisterNeedsAValue(t *testing.T) {
	_, err := compile(func(b *Builder) { b.Sqrt(b.Var()) })
	require.ErrorContains(t, err, "reads a register that has no value")
}
