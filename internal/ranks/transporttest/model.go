package transporttest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// program is a model of one feed.
type program struct {
	build   func(b *ir.Builder, x *ir.Value) (fetches []*ir.Value)
	custom  []op.Def
	options core.Options
}

// oneOp is the program that hands its feed to an op. It reads an in-place form's result from the operand.
func oneOp(name string, attrs ...ir.Named) program {
	return program{build: func(b *ir.Builder, x *ir.Value) []*ir.Value {
		args := []any{b.Value("assign", x)}
		if slices.Contains([]string{"recv_v2", "partial_recv"}, name) {
			args = nil
		}
		for _, named := range attrs {
			args = append(args, named)
		}
		o := b.Op(name, args...)
		if b.Err() != nil {
			return nil
		}
		if name[len(name)-1] == '_' {
			return o.Operands()[:1]
		}
		return o.Results()
	}}
}

func (r rank) run(p program, x *tensor.Tensor) ([]*tensor.Tensor, error) {
	model, err := core.NewModel(p.custom...)
	if err != nil {
		return nil, err
	}
	b := model.Builder()
	for i, fetch := range p.build(b, b.Value("data", ir.Named{"name": "x", "shape": []int(x.Shape()), "dtype": x.DType()})) {
		b.Op("fetch", fetch, "out", i)
	}
	if b.Err() != nil {
		return nil, b.Err()
	}
	p.options.Rank = r.Rank
	session, err := core.NewSession(model, p.options)
	if err != nil {
		return nil, err
	}
	return session.Run(r.ctx, map[string]*tensor.Tensor{"x": x})
}

// expectOf holds a program to its results, bit for bit.
func (r rank) expectOf(t *testing.T, p program, x *tensor.Tensor, about string, want ...*tensor.Tensor) {
	t.Helper()
	got, err := r.run(p, x)
	if !assert.NoError(t, err, about) || !assert.Len(t, got, len(want), about) {
		return
	}
	for i := range want {
		assert.Equal(t, want[i].String(), got[i].String(), "%s on rank %d", about, r.ID())
		assert.Equal(t, tensor.Values[complex128](want[i]), tensor.Values[complex128](got[i]), "%s of %v on rank %d", about, x, r.ID())
	}
}

func (r rank) expect(t *testing.T, want, x *tensor.Tensor, name string, attrs ...ir.Named) {
	t.Helper()
	r.expectOf(t, oneOp(name, attrs...), x, name, want)
}

func floats(values ...int) *tensor.Tensor {
	return filled(tensor.Float32, []int{len(values)}, func(i int) int { return values[i] })
}

func filled(dtype tensor.DType, shape tensor.Shape, element func(i int) int) *tensor.Tensor {
	values := make([]int64, shape.Len())
	for i := range values {
		values[i] = int64(element(i))
	}
	return tensor.Must(tensor.New(values, shape...)).As(dtype)
}

// element is what a rank holds at an index: a number small enough for every dtype to hold a product of four exactly.
func element(rank, i int) int { return (i*i/3 + i/7 + rank*(i%5+1)) % 4 }

func held(dtype tensor.DType, rank int, shape ...int) *tensor.Tensor {
	return filled(dtype, shape, func(i int) int { return element(rank, i) })
}

func eachDType(visit func(tensor.DType)) {
	for dtype := tensor.Bool; dtype <= tensor.Complex128; dtype++ {
		visit(dtype)
	}
}
