package fused

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/symbolic"
	"github.com/pir/pir/core/internal/symbolic/dim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// attention is softmax(scale·q·kᵀ + mask)·v. Transposed by its perm, each of q, k and v is [batch, head, row, column];
// the result is such a tensor transposed by out_perm. Each head of k and v serves a group of neighbouring heads of q.
// An operand with an end is first cut along its keys, as by a Python slice.
var attention = declare.Op{
	Signature: AttentionOp + `(Tensor q, Tensor k, Tensor v, Tensor? mask, Tensor? k_end, Tensor? v_end, Tensor? mask_end,
		double scale = 1, int[] q_perm = {0, 1, 2, 3}, int[] k_perm = {0, 1, 2, 3}, int[] v_perm = {0, 1, 2, 3},
		int[] out_perm = {0, 1, 2, 3}, int group = 1) -> out`,
	InferMeta: inferAttention,
	Symbolic:  dimsAttention,
	Decompose: decomposeAttention,
	Kernels:   []op.Kernel{lowering.Kernel(tensor.Only(tensor.Float32), lowerAttention)},
}

const headsRank = 4

func inferAttention(m *op.Meta) error {
	for _, name := range []string{"q", "k", "v", "out"} {
		if perm := m.Ints(name + "_perm"); !slices.Equal(slices.Sorted(slices.Values(perm)), []int{0, 1, 2, 3}) || name == "out" && perm[3] != 3 {
			return fmt.Errorf("%s_perm is %v, want an order of 4 axes; that of out ends in 3", name, perm)
		}
	}
	for _, name := range []string{"q", "k", "v"} {
		if err := cmp.Or(infermeta.WantRank(m, name, headsRank), infermeta.WantDType(m, name, tensor.Only(tensor.Float32))); err != nil {
			return err
		}
	}
	if err := infermeta.WantDType(m, "mask", tensor.Only(tensor.Float32)); err != nil {
		return err
	}
	for _, name := range []string{"k", "v", "mask"} {
		end := m.Type(name + "_end")
		if end.Kind != ir.Absent && (!infermeta.Indices.Has(end.DType) || !infermeta.Agree(end.Shape.Len(), 1) || m.Type(name).Rank() == 0) {
			return fmt.Errorf("%s_end is %v, want one integer, and an axis of %s to cut", name, end, name)
		}
	}
	if m.Int("group") < 1 {
		return fmt.Errorf("group is %d, want 1 or more", m.Int("group"))
	}
	scores, err := scoresShape(m.Args)
	if err != nil {
		return err
	}
	out, _ := driver.Tensor{Shape: infermeta.With(scores, 3, headsShape(m.Args, "v")[3])}.Permuted(m.Ints("out_perm"))
	m.Set("out", tensor.Float32, out)
	return nil
}

func dimsAttention(o *symbolic.Op) {
	heads := func(operand string) []dim.Expr { return symbolic.Pick(o.Dims(operand), o.Ints(operand+"_perm")) }
	q, k, v, one := heads("q"), heads("k"), heads("v"), dim.Of(1)
	mask, cut := o.Dims("mask"), func(operand string, keys *dim.Expr) {
		if o.Has(operand + "_end") {
			*keys = o.DataDependent()
		}
	}
	cut("k", &k[2])
	cut("v", &v[2])
	if len(mask) > 0 {
		cut("mask", &mask[len(mask)-1])
	}
	k[1], v[1] = k[1].Times(o.Int("group")), v[1].Times(o.Int("group"))
	scores := o.Broadcast([]dim.Expr{q[0], q[1], q[2], one}, []dim.Expr{k[0], k[1], one, k[2]}, []dim.Expr{v[0], v[1], one, one}, mask)
	o.Unify(scores[3], v[2])
	o.Work(dim.Product(scores...), o.Unify(q[3], k[3]).Add(v[3]))
	o.Set("out", symbolic.Pick(symbolic.With(scores, 3, v[3]), o.Ints("out_perm"))...)
}

func headsShape(in *op.Args, operand string) tensor.Shape {
	shape, _ := driver.Tensor{Shape: in.Shape(operand)}.Permuted(in.Ints(operand + "_perm"))
	return shape
}

// keysIn returns the number of keys that k, v or the mask has before it is cut, and after.
func keysIn(in *op.Args, operand string) (extent, keys int) {
	extent = 1
	if shape := in.Shape(operand); operand != "mask" {
		extent = headsShape(in, operand)[2]
	} else if len(shape) > 0 {
		extent = shape[len(shape)-1]
	}
	switch end := in.Type(operand + "_end"); {
	case end.Kind == ir.Absent:
		return extent, extent
	case end.Const == nil || extent == tensor.Unknown:
		return extent, tensor.Unknown
	default:
		return extent, driver.Prefix{Extent: extent}.Len(tensor.Values[int64](end.Const)[0])
	}
}

// scoresShape returns batch, heads, queries and keys, after all cutting and broadcasting.
func scoresShape(in *op.Args) (tensor.Shape, error) {
	q, k, v, mask := headsShape(in, "q"), headsShape(in, "k"), headsShape(in, "v"), slices.Clone(in.Shape("mask"))
	_, k[2] = keysIn(in, "k")
	_, v[2] = keysIn(in, "v")
	if len(mask) > 0 {
		_, mask[len(mask)-1] = keysIn(in, "mask")
	}
	group := in.Int("group")
	k[1], v[1] = tensor.Shape{k[1], group}.Len(), tensor.Shape{v[1], group}.Len()
	scores, err := infermeta.Broadcast(tensor.Shape{q[0], q[1], q[2], 1}, tensor.Shape{k[0], k[1], 1, k[2]}, tensor.Shape{v[0], v[1], 1, 1}, mask)
	if err != nil || len(scores) != headsRank || !infermeta.Agree(q[3], k[3]) || !infermeta.Agree(scores[3], v[2]) {
		return nil, fmt.Errorf("queries %v, keys %v, values %v and mask %v do not fit together", q, k, v, mask)
	}
	return scores, nil
}

func lowerAttention(l *lowering.Call) error {
	scores, err := scoresShape(l.Args)
	if err != nil {
		return err
	}
	view := func(operand string) driver.View {
		x := l.In(operand)
		strides, _ := driver.Tensor{Shape: x.Broadcast(headsRank).Strides}.Permuted(l.Ints(operand + "_perm"))
		return driver.View{Buffer: x.Buffer, Strides: strides}
	}
	out := l.Out("out").Dense()
	strides := make([]int, headsRank)
	for i, axis := range l.Ints("out_perm") {
		strides[axis] = out.Strides[i]
	}
	step := &driver.Attention{
		Batch: scores[0], Heads: scores[1], Queries: scores[2], Keys: scores[3],
		Depth: headsShape(l.Args, "q")[3], ValueDepth: headsShape(l.Args, "v")[3], Scale: l.Float("scale"),
		Q: view("q"), K: view("k"), V: view("v"), Mask: l.In("mask").Broadcast(headsRank), Out: driver.View{Buffer: out.Buffer, Strides: strides},
	}
	cutKeys(l, step)
	if group := l.Int("group"); group > 1 {
		for batch := range step.Batch {
			l.Emit(groupedHeads(*step, batch, group))
		}
		return nil
	}
	l.Emit(step)
	return nil
}

// cutKeys gives a step the ends that only the run knows.
func cutKeys(l *lowering.Call, step *driver.Attention) {
	late := false
	prefix := func(operand string, view driver.View, axis int) driver.Prefix {
		extent, keys := keysIn(l.Args, operand)
		if keys == tensor.Unknown {
			late = true
			return driver.Prefix{Extent: extent, End: l.InAs(operand+"_end", tensor.Int64).Buffer}
		}
		if keys == 1 {
			view.Strides[axis] = 0
		}
		return driver.Prefix{Extent: keys}
	}
	if cache := (driver.Cache{K: prefix("k", step.K, 2), V: prefix("v", step.V, 2), Mask: prefix("mask", step.Mask, 3)}); late {
		step.Cache, step.Keys = &cache, min(cache.K.Extent, cache.V.Extent)
	}
}

// groupedHeads returns the step for one item of the batch, whose own batch is the heads of the keys and values.
// Those are then repeated over each group by a stride of 0.
func groupedHeads(s driver.Attention, batch, group int) *driver.Attention {
	split := func(v *driver.View, between, within int) {
		v.Offset += batch * v.Strides[0]
		v.Strides = []int{between * v.Strides[1], within * v.Strides[1], v.Strides[2], v.Strides[3]}
	}
	for _, v := range []*driver.View{&s.Q, &s.Mask, &s.Out} {
		split(v, group, 1)
	}
	split(&s.K, 1, 0)
	split(&s.V, 1, 0)
	s.Batch, s.Heads = s.Heads/group, group
	return &s
}
