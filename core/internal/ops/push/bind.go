package push

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/rewrite"
)

// binders holds, by op, what builds the ops that do its work once there are tables.
var binders = map[string]func(c *rewrite.Context, b *ir.Builder, in *op.Args) error{
	"pd_op.push_dense":     bindDense,
	"pd_op.push_sparse_v2": bindSparse,
}

// Find returns the push ops of a program.
func Find(program *ir.Program) []*ir.Op {
	var found []*ir.Op
	for o := range program.Body.Walk() {
		if binders[strings.TrimSuffix(o.Name, "_")] != nil {
			found = append(found, o)
		}
	}
	return found
}

// Bind makes a program's push ops reach the tables, and returns the registry that it needs from then on.
// It must come before in-place ops are made plain, since it adds some.
func Bind(program *ir.Program, registry *op.Registry, tables Tables) (*op.Registry, error) {
	registry, err := registry.With(declare.Defs(normalize, sendDense(tables), sendRows(tables))...)
	if err != nil {
		return nil, err
	}
	c := &rewrite.Context{Program: program, Registry: registry}
	err = c.Run(rewrite.Pass{Name: "bind-tables", Run: bindAll})
	return registry, cmp.Or(errors.Unwrap(err), err)
}

func bindAll(c *rewrite.Context) error {
	for _, o := range Find(c.Program) {
		in, b := c.Registry.Args(o), ir.NewBuilder(c.Registry, c.Program.Body).Before(o)
		if err := cmp.Or(binders[in.Schema.Name](c, b, in), b.Err()); err != nil {
			return &ir.OpError{Op: o, Err: err}
		}
	}
	return nil
}

// bindDense turns the gradients that push_dense names into operands.
func bindDense(c *rewrite.Context, b *ir.Builder, in *op.Args) error {
	id, names, named := in.Int("table_id"), in.Strs("input_names"), c.ReadByName(in.Op)
	if id <= 0 {
		return fmt.Errorf("table_id is %d, want 1 or more", id)
	}
	gradients, parameters := make([]*ir.Value, len(names)), make([]string, len(names))
	for i, name := range names {
		if gradients[i] = named[name]; gradients[i] == nil {
			return fmt.Errorf("input_names has %s, but no value before the op has that name", name)
		}
		parameters[i], _, _ = strings.Cut(name, "@GRAD")
		if offset, isStatistic := dataNormOffset(name, in.Float("scale_data_norm")); isStatistic {
			b.Op("table.normalize_", gradients[i], in.Value("ids"), offset)
		}
	}
	b.Op("table.push_dense", in.Value("ids"), gradients, id, parameters)
	return in.Op.Erase()
}

// dataNormOffset reports whether a gradient is one of data_norm's sums, which scale_data_norm turns into means.
// The sum of squares holds that scale once for each sample, and those are not averaged.
func dataNormOffset(name string, scale float64) (offset float64, isStatistic bool) {
	switch {
	case scale < 0:
		return 0, false
	case strings.Contains(name, ".batch_square_sum@GRAD"):
		return scale, true
	}
	return 0, strings.Contains(name, ".batch_size@GRAD") || strings.Contains(name, ".batch_sum@GRAD")
}

// scalingAccessors are the values of accessor_class under which Paddle heeds scale_sparse_grad.
var scalingAccessors = []string{"DownpourCtrAccessor", "DownpourCtrDymfAccessor", "DownpourFeatureValueAccessor", "DownpourSparseValueAccessor"}

// bindSparse leaves push_sparse_v2 itself to hand its gradients on.
func bindSparse(_ *rewrite.Context, b *ir.Builder, in *op.Args) error {
	if label := in.Str("ctr_label_name"); label != "" {
		return fmt.Errorf("ctr_label_name is %q, want none: tables do not count shows and clicks", label)
	}
	scaled := in.Bool("scale_sparse_grad") && slices.Contains(scalingAccessors, in.Str("accessor_class"))
	b.Op("table.push_sparse_v2", in.Value("ids"), in.Value("out_grad_in"), in.Int("table_id"), in.Int("embedding_dim"), in.Int("padding_id"), scaled)
	return nil
}
