package passes

import (
	"slices"

	"github.com/pir/pir/core/internal/ops/fused"
	"github.com/pir/pir/core/internal/rules/lowering"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
	"github.com/pir/pir/core/tensor"
)

// appendInPlace turns a loop variable that grows by concat, such as a KV cache, into a tensor with room to spare and a
// length. Its readers get a slice of that, which attention then absorbs, so that the body's shapes stay the same.
var appendInPlace = rewrite.Pass{Name: "append-in-place", KeepsTypes: true, Run: func(c *rewrite.Context) error {
	changed := false
	for _, loop := range innerLoopsFirst(c.Program) {
		caches := cachesOf(c, loop)
		if len(caches) == 0 {
			continue
		}
		changed = true
		if err := carryLengths(c, loop, caches); err != nil {
			return err
		}
	}
	if !changed {
		return nil
	}
	if err := c.Program.Infer(c.Registry); err != nil {
		return err
	}
	for _, pass := range []rewrite.Pass{DeadCode, rewrite.Greedy("", cutKeysRule), commonSubexpressions} {
		if err := pass.Run(c); err != nil {
			return err
		}
	}
	return nil
}}

// cache is a loop variable to which each iteration appends.
type cache struct {
	loopVariable
	// number is the variable's position in the loop.
	number, axis int
	// joined is the vector that the concat reads.
	joined *ir.Op
}

func cachesOf(c *rewrite.Context, loop *ir.Op) (caches []cache) {
	for i, v := range variablesOf(loop) {
		if v.first == nil || v.next == nil || v.next.Op() == nil || v.next.Block() != bodyOf(loop) || v.next.Op().Name != "pd_op.concat" {
			continue
		}
		concat := c.Registry.Args(v.next.Op())
		joined := concat.Value("x").Op()
		if joined == nil || joined.Name != ir.CombineOp || len(joined.Operands()) != 2 || joined.Operand(0) != v.arg ||
			joined.Result(0).NumUses() != 1 || !concat.Known("axis") || !v.first.Type.Admits(v.arg.Type) {
			continue
		}
		if needsNoCopy(c, v.arg, joined) && needsNoCopy(c, v.next, nil) {
			rank := v.arg.Type.Rank()
			caches = append(caches, cache{v, i, (concat.Int("axis") + rank) % rank, joined})
		}
	}
	return caches
}

// needsNoCopy reports whether the readers of a value, but for one, are likely to take a cache as it lies.
func needsNoCopy(c *rewrite.Context, v *ir.Value, except *ir.Op) bool {
	return !slices.ContainsFunc(v.Uses(), func(use ir.Use) bool {
		if reader := use.Op; reader != except && reader.Name != ir.YieldOp && reader.Name != fused.AttentionOp && !isShape(reader) {
			return !keepsLastAxis(c.Registry.Args(reader))
		}
		return false
	})
}

func isShape(o *ir.Op) bool { return o.Name == "pd_op.shape" || o.Name == "pd_op.shape64" }

func carryLengths(c *rewrite.Context, loop *ir.Op, caches []cache) error {
	body, b := bodyOf(loop), ir.NewBuilder(c.Registry, loop.Block())
	yield, length := body.Last(), ir.TensorOf(tensor.Int64, 1)
	var operands []*ir.Value
	var axes []int
	for _, k := range caches {
		loop.AddOperand(prim.Of(b.Before(loop), k.first).Dim(k.axis).Value)
		uses := slices.Clone(k.last.Uses())
		readPrefix(b.Before(loop.Next()), uses, k.last, loop.AddResult(length), k.axis)
		operands, axes = append(operands, k.arg, body.AddArg(length)), append(axes, k.axis)
	}
	reserve := b.Before(body.First()).Insert(ir.NewOp(fused.ReserveOp, operands, ir.Attrs{"axes": ir.AsArray(ir.IntArray(axes))}))
	if reserve == nil {
		return b.Err()
	}
	for i, k := range caches {
		roomy, length, concat := reserve.Result(i), operands[2*i+1], k.next.Op()
		uses := slices.DeleteFunc(slices.Clone(k.arg.Uses()), func(use ir.Use) bool { return use.Op == reserve })
		readPrefix(b.Before(reserve.Next()), uses, roomy, length, k.axis)
		appended := b.Before(concat).Op(fused.AppendOp, roomy, length, k.joined.Operand(1), k.axis)
		if appended == nil {
			break
		}
		readPrefix(b.Before(concat), slices.Clone(k.next.Uses()), appended.Result(0), appended.Result(1), k.axis)
		yield.SetOperand(1+k.number, appended.Result(0))
		yield.AddOperand(appended.Result(1))
	}
	delete(loop.Attrs, "stop_gradient") // which has an item for each result
	return b.Err()
}

// readPrefix makes some uses read the part of a cache that is in use. Those that want only its shape need no copy.
func readPrefix(b *ir.Builder, uses []ir.Use, whole, length *ir.Value, axis int) {
	x, end := prim.Of(b, whole), prim.Of(b, length)
	prefix := x.Slice(axis, x.Sizes(0), end)
	for _, use := range uses {
		if !isShape(use.Op) {
			use.Op.SetOperand(use.Index, prefix.Value)
			continue
		}
		shape := use.Op.Result(0)
		if sizes := prim.Concat(0, x.Dims(0, axis), end, x.Dims(axis+1, x.Rank())).As(shape.Type.DType); b.Err() == nil {
			shape.ReplaceWith(sizes.Value)
		}
	}
}

// cutKeysRule makes attention read the first keys of a tensor in place of a slice of them.
var cutKeysRule = rewrite.Rule{Name: "attention-cache", Root: fused.AttentionOp, Apply: func(r *rewrite.Rewriter, in *op.Args) []*ir.Value {
	changes := ir.Named{}
	for _, name := range []string{"k", "v", "mask"} {
		if !in.Has(name) || in.Has(name+"_end") {
			continue
		}
		var whole, end *ir.Value
		if name == "mask" {
			whole, end = uncutMask(r, in.Value(name), 0)
		} else {
			whole, end = uncut(r, in.Value(name), in.Ints(name + "_perm")[2])
		}
		if whole != nil {
			changes[name], changes[name+"_end"] = whole, end
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return prim.Rebuild(r.Builder, in, changes)
}}

// uncut returns the tensor of which v is the first positions along an axis, and their end: or else nil.
func uncut(r *rewrite.Rewriter, v *ir.Value, axis int) (whole, end *ir.Value) {
	slice := r.Producer(v, "slice")
	if slice == nil || !slice.Known("starts") || !slices.Equal(slice.Ints("starts"), []int{0}) || len(slice.Ints("decrease_axis")) > 0 {
		return nil, nil
	}
	end = slice.Value("ends")
	if list := end.Op(); list != nil && list.Name == ir.CombineOp && len(list.Operands()) == 1 {
		end = list.Operand(0)
	}
	if rank := v.Type.Rank(); end == nil || end.Type.Kind != ir.Tensor || !tensor.Only(tensor.Int32, tensor.Int64).Has(end.Type.DType) ||
		(slice.Ints("axes")[0]+rank)%rank != axis {
		return nil, nil
	}
	return slice.Value("input"), end
}

// maxMaskOps bounds the ops between a cache and the mask that is made of it.
const maxMaskOps = 8

// uncutMask is like uncut along the last axis. A mask that is computed from a cache is computed from all of it.
func uncutMask(r *rewrite.Rewriter, v *ir.Value, depth int) (whole, end *ir.Value) {
	if whole, end = uncut(r, v, v.Type.Rank()-1); whole != nil && (depth == 0 || r.Producer(whole, fused.AppendOp) != nil) {
		return whole, end
	}
	if v.Op() == nil || depth == maxMaskOps {
		return nil, nil
	}
	in := r.Registry.Args(v.Op())
	if !keepsLastAxis(in) {
		return nil, nil
	}
	operand := variableOperands(in)[0]
	if whole, end = uncutMask(r, in.Value(operand), depth+1); whole == nil {
		return nil, nil
	}
	return first(prim.Rebuild(r.Builder, in, ir.Named{operand: whole})), end
}

// keepsLastAxis reports whether an op cannot fail, and makes each position of its result's last axis of the same
// position of its only variable operand's.
func keepsLastAxis(in *op.Args) bool {
	if in == nil || len(variableOperands(in)) != 1 {
		return false
	}
	if in.Op.Name == "pd_op.unsqueeze" {
		last := in.Op.Result(0).Type.Rank() - 1
		return in.Known("axis") && !slices.ContainsFunc(in.Ints("axis"), func(axis int) bool { return axis < 0 && len(in.Ints("axis")) > 1 || axis == -1 || axis >= last }) &&
			slices.IsSorted(in.Ints("axis"))
	}
	_, isFormula := formulaOf(in)
	return isFormula || in.Op.Name == "pd_op.cast"
}

// variableOperands names the Tensor operands that are more than one constant number.
func variableOperands(in *op.Args) []string {
	return slices.DeleteFunc(lowering.TensorOperands(in), func(name string) bool {
		t := in.Type(name).Const
		return t != nil && t.Len() == 1
	})
}

func first(values []*ir.Value) *ir.Value {
	if len(values) == 0 {
		return nil
	}
	return values[0]
}
