package nn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// minShows is the count below which data_norm takes a slot never to have been shown.
const minShows = 1e-7

// dataNorm standardises the features of a click model by running sums. If slot_dim is above zero, the features come
// in slots of that many whose first counts shows, and a slot with none gives zeros.
var dataNorm = declare.Op{
	Signature: `legacy.data_norm(Tensor x, Tensor batch_size, Tensor batch_sum, Tensor batch_square_sum, Tensor? scale_w, Tensor? bias,
		int slot_dim = -1, bool enable_scale_and_shift = false) -> y, means, scales`,
	Legacy:    []declare.Legacy{{Type: "data_norm", Names: op.Names{"scale_w": "scale_w", "bias": "bias"}}},
	InferMeta: inferDataNorm,
	Decompose: decomposeDataNorm,
}

func inferDataNorm(m *op.Meta) error {
	if err := infermeta.WantRank(m, "x", 2); err != nil {
		return err
	}
	features := m.Shape("x")[1]
	if slot := m.Int("slot_dim"); slot > 0 && features > 0 && features%slot != 0 {
		return fmt.Errorf("slot_dim is %d, want a divisor of the %d features of x", slot, features)
	}
	if m.Bool("enable_scale_and_shift") && (!m.Has("scale_w") || !m.Has("bias")) {
		return errors.New("enable_scale_and_shift is true, so scale_w and bias are needed")
	}
	m.SetLike("y", "x")
	m.SetLike("means", "batch_size")
	m.SetLike("scales", "batch_size")
	var err error
	for _, operand := range []string{"batch_size", "batch_sum", "batch_square_sum", "scale_w", "bias"} {
		err = cmp.Or(err, infermeta.WantShape(m, operand, features))
	}
	return err
}

func decomposeDataNorm(b *ir.Builder, in *op.Args) []*ir.Value {
	x, count := in.Value("x"), in.Value("batch_size")
	means := b.Value("divide", in.Value("batch_sum"), count)
	scales := b.Value("sqrt", b.Value("divide", count, in.Value("batch_square_sum")))
	y := b.Value("multiply", b.Value("subtract", x, means), scales)
	if in.Bool("enable_scale_and_shift") {
		y = b.Value("add", b.Value("multiply", y, in.Value("scale_w")), in.Value("bias"))
	}
	if slot := in.Int("slot_dim"); slot > 0 {
		slots := []int{0, -1, slot}
		shows := b.Value("slice", b.Value("reshape", x, slots), ir.Named{"axes": []int{2}, "starts": []int{0}, "ends": []int{1}})
		unseen := b.Value("less_than", b.Value("abs", shows), b.Value("full", []int{}, minShows, in.DType("x")))
		kept := b.Value("cast", b.Value("logical_not", unseen), in.DType("x"))
		y = b.Value("reshape", b.Value("multiply", b.Value("reshape", y, slots), kept), []int{0, in.Shape("x")[1]})
	}
	return []*ir.Value{y, means, scales}
}
