package rewrite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// maxGrowth is how many rewrites the rules may make for each op of the program before they are taken to loop.
const maxGrowth = 1000

// driver applies rules from a work list.
type driver struct {
	*Context
	// byRoot has the rules for every op under nil.
	byRoot map[*op.Schema][]*Rule
	// pending is a stack: its last op is next.
	pending []*ir.Op
	// waiting holds the ops in pending.
	waiting map[*ir.Op]bool
	// stale holds the ops whose operands have changed since they were inferred, and the ops around those.
	stale map[*ir.Op]bool
}

func (d *driver) run() error {
	slices.Reverse(d.pending)
	d.waiting, d.stale = make(map[*ir.Op]bool, len(d.pending)), map[*ir.Op]bool{}
	for _, o := range d.pending {
		d.waiting[o] = true
	}
	for budget := maxGrowth * len(d.pending); len(d.pending) > 0; {
		o := d.pending[len(d.pending)-1]
		d.pending = d.pending[:len(d.pending)-1]
		delete(d.waiting, o)
		rule, err := d.visit(o)
		if err != nil {
			return err
		}
		if rule == nil {
			continue
		}
		if budget--; budget < 0 {
			return fmt.Errorf("the rules do not settle: %s still applies", rule.Name)
		}
	}
	return d.inferStale()
}

// visit returns the rule that replaced the op, if one did.
func (d *driver) visit(o *ir.Op) (*Rule, error) {
	schema := d.Registry.Lookup(o.Name)
	if o.Block() == nil || schema == nil || schema.Name != o.Name || !o.Used() {
		return nil, nil
	}
	if d.stale[o] && len(o.Regions()) == 0 {
		if err := d.infer(o); err != nil {
			return nil, err
		}
	}
	for _, rules := range [...][]*Rule{d.byRoot[schema], d.byRoot[nil]} {
		for _, rule := range rules {
			applied, err := d.try(rule, o)
			if err != nil {
				return nil, &ir.OpError{Op: o, Err: fmt.Errorf("rule %s: %w", rule.Name, err)}
			}
			if applied {
				return rule, nil
			}
		}
	}
	return nil, nil
}

func (d *driver) try(rule *Rule, root *ir.Op) (bool, error) {
	r := &Rewriter{Builder: ir.NewBuilder(d.Registry, root.Block()).Before(root), Context: d.Context, rule: rule, root: root}
	mark := root.Prev()
	var values []*ir.Value
	err := abort.Guard(func() error {
		values = rule.Apply(r, d.Registry.Args(root))
		return nil
	})
	if errors.Is(err, op.ErrNotKnown) {
		r.Note("%v", err)
		err = nil
	}
	if _, placed := errors.AsType[*ir.ParseError](err); r.Err() != nil && !placed {
		return false, r.Err() // a failed builder is the cause of whatever came after
	}
	var built []*ir.Op // last first
	for o := root.Prev(); o != mark; o = o.Prev() {
		built = append(built, o)
	}
	if err == nil && values != nil {
		d.trace(Event{Rule: rule.Name, Op: root})
		err = d.replace(root, values)
	}
	for _, o := range built {
		if !d.eraseIfDead(o) {
			d.push(o)
		}
	}
	return values != nil, err
}

// push puts an op and those in its regions on the work list.
func (d *driver) push(o *ir.Op) {
	for _, region := range slices.Backward(o.Regions()) {
		for inner := region.Block().Last(); inner != nil; inner = inner.Prev() {
			d.push(inner)
		}
	}
	d.waiting[o] = true
	d.pending = append(d.pending, o)
}

func (d *driver) replace(root *ir.Op, values []*ir.Value) error {
	if err := checkReplacement(root, values); err != nil {
		return err
	}
	for i, result := range root.Results() {
		if result.NumUses() == 0 {
			continue
		}
		for _, use := range result.Uses() {
			d.markStale(use.Op)
			if !d.waiting[use.Op] {
				d.push(use.Op)
			}
		}
		if values[i].Name == "" {
			values[i].Name = result.Name
		}
		result.ReplaceWith(values[i])
	}
	return d.erase(root)
}

func checkReplacement(root *ir.Op, values []*ir.Value) error {
	for i, result := range root.Results() {
		switch {
		case i >= len(values) || values[i] == nil:
			if result.NumUses() > 0 {
				return fmt.Errorf("it gives nothing for result %d, which is used", i)
			}
		case values[i].Op() == root:
			return fmt.Errorf("it gives the op's own result %d", values[i].Index())
		case result.Type.Kind != ir.Absent && !result.Type.Admits(values[i].Type):
			return fmt.Errorf("it gives %v for result %d, want %v", values[i].Type, i, result.Type)
		}
	}
	return nil
}

func (d *driver) eraseIfDead(o *ir.Op) bool {
	return o.Block() == nil || !o.Used() && d.Pure(o) && d.erase(o) == nil
}

// erase removes an op, and then the pure ops that only it needed.
func (d *driver) erase(root *ir.Op) error {
	for doomed := []*ir.Op{root}; len(doomed) > 0; {
		o := doomed[len(doomed)-1]
		doomed = doomed[:len(doomed)-1]
		operands := slices.Clone(o.Operands())
		if err := o.Erase(); err != nil {
			return err
		}
		for _, operand := range operands {
			if source := operand.Op(); source != nil && source.Block() != nil && !source.Used() && d.Pure(source) {
				doomed = append(doomed, source)
			}
		}
	}
	return nil
}
