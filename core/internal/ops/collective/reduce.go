package collective

import (
	"errors"
	"fmt"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// reduction is one of Paddle's reduce types.
type reduction struct {
	name     string
	combiner driver.Combiner
	// logical ones take each element as true or false.
	logical, averages bool
}

// reduceTypes is in the order of the attribute reduce_type. The first four also name legacy ops.
var reduceTypes = []reduction{
	{name: "sum", combiner: driver.CombineSum},
	{name: "max", combiner: driver.CombineMax},
	{name: "min", combiner: driver.CombineMin},
	{name: "prod", combiner: driver.CombineProduct},
	{name: "avg", combiner: driver.CombineSum, averages: true},
	{name: "any", combiner: driver.CombineMax, logical: true},
	{name: "all", combiner: driver.CombineMin, logical: true},
}

func reductions() []declare.Op {
	const reduceType = "int reduce_type = 0"
	defs := []declare.Op{
		communicating(shapeKeeping("reduce", ring, "int root_id = 0", reduceType), byAttribute(reduction.toRoot)),
		communicating(shapeKeeping("all_reduce", ring, reduceType), byAttribute(reduction.toAll)),
		communicating(shapeKeeping("mp_allreduce_sum", ring), reduceTypes[0].toAll),
		communicating(unary("reduce_scatter", inferScattered(0), ring, nranks), reduceTypes[0].scatter),
		dropped(communicating(unary("c_reducescatter", inferScattered(0), ring, nranks, calcStream), reduceTypes[0].scatter)),
	}
	for _, kind := range reduceTypes[:4] {
		all := communicating(shapeKeeping("c_allreduce_"+kind.name, ring, calcStream, "bool use_model_parallel = false"), kind.toAll)
		all.Legacy[0].Import = refuseCond
		if kind.name != "sum" {
			all = dropped(all)
		}
		defs = append(defs, all, dropped(communicating(shapeKeeping("c_reduce_"+kind.name, ring, "int root_id = 0", calcStream), kind.toRoot)))
	}
	return defs
}

func refuseCond(m *legacy.Import) {
	if m.Input("Cond") != nil {
		m.B.Fail(errors.New("the input Cond has no counterpart in PIR"))
	}
}

// byAttribute returns a kernel whose reduction is chosen by reduce_type.
func byAttribute(run func(reduction, *onRing) error) func(*onRing) error {
	return func(r *onRing) error {
		i := r.Int("reduce_type")
		if i < 0 || i >= len(reduceTypes) {
			return fmt.Errorf("reduce_type is %d, want 0 to %d", i, len(reduceTypes)-1)
		}
		r.intent.Op += " (" + reduceTypes[i].name + ")"
		return run(reduceTypes[i], r)
	}
}

func (k reduction) toAll(r *onRing) error { return k.reduce(r, driver.AllReduce, 0) }

func (k reduction) scatter(r *onRing) error { return k.reduce(r, driver.ReduceScatter, 0) }

// toRoot leaves the other ranks their own input, where Paddle leaves the result unspecified.
func (k reduction) toRoot(r *onRing) error {
	root, err := r.position("root_id")
	if err != nil {
		return err
	}
	return k.reduce(r, driver.ReduceToRoot, root)
}

func (k reduction) reduce(r *onRing, pattern driver.Pattern, root int) error {
	x, out := r.Tensor("x"), r.Result("out")
	in, err := k.carrier(x)
	if err != nil {
		return err
	}
	total := out
	if in.DType() != out.DType() {
		if total, err = tensor.Zeros(in.DType(), out.Shape()...); err != nil {
			return err
		}
	}
	err = r.collect(driver.Collective{Pattern: pattern, Root: root, Combiner: k.combiner, DType: in.DType(), In: in.Bytes(), Out: total.Bytes()})
	switch {
	case err != nil:
		return err
	case pattern == driver.ReduceToRoot && r.self != root:
		total = x
	case k.averages:
		total = r.Eval("divide", total, tensor.Scalar(int64(r.size)).As(total.DType()))
	}
	if total == out {
		return nil
	}
	return out.CopyFrom(total)
}

// carrier returns x in a dtype that transports can combine. 16-bit floats are thus rounded once, at the end.
func (k reduction) carrier(x *tensor.Tensor) (*tensor.Tensor, error) {
	if k.logical {
		x = x.As(tensor.Bool)
	}
	switch dtype := x.DType(); {
	case k.combiner.Takes(dtype):
		return x, nil
	case tensor.Complexes.Has(dtype):
		return nil, fmt.Errorf("x is %v, which has no %s", dtype, k.name)
	case tensor.Halves.Has(dtype):
		return x.As(tensor.Float32), nil
	}
	return x.As(tensor.Int32), nil
}
