package rewrite

import (
	"cmp"
	"slices"

	"github.com/pir/pir/core/internal/declare/attrconv"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
)

// holdOp stands, while a pass runs, in front of an op that reads a value by name, and has that value as its operand.
// No registry declares it, so every pass sees one more reader that it must leave alone.
const holdOp = "rewrite.hold"

// holdNamed makes the reads by name in a block visible.
// Scope holds the latest value of each name, and is left as it was found.
func (c *Context) holdNamed(b *ir.Block, scope map[string][]*ir.Value) {
	var defined []string
	define := func(name string, v *ir.Value) {
		if name != "" && v != nil {
			scope[name], defined = append(scope[name], v), append(defined, name)
		}
	}
	for _, arg := range b.Args() {
		define(arg.Name, arg)
	}
	for o := range b.Ops() {
		for _, name := range c.namesRead(o) {
			if versions := scope[name]; len(versions) > 0 {
				b.Insert(ir.NewOp(holdOp, versions[len(versions)-1:], ir.Attrs{"name": ir.String(name)}), o)
			}
		}
		for _, region := range o.Regions() {
			c.holdNamed(region.Block(), scope)
		}
		for _, result := range o.Results() {
			define(c.nameOf(result), result)
		}
		define(c.outputName(o), o.Operand(0))
	}
	for _, name := range defined {
		scope[name] = scope[name][:len(scope[name])-1]
	}
}

func (c *Context) readsByName() bool {
	for o := range c.Program.Body.Walk() {
		if len(c.namesRead(o)) > 0 {
			return true
		}
	}
	return false
}

func (c *Context) namesRead(o *ir.Op) []string {
	if schema := c.Registry.Lookup(o.Name); schema == nil || !schema.Traits.Has(op.ReadsByName) {
		return nil
	}
	names, _ := attrconv.Strings(o.Attrs["input_names"])
	return names
}

// nameOf returns the name of the variable that holds v. A weight or a feed has its op's.
func (c *Context) nameOf(v *ir.Value) string {
	o := v.Op()
	if o == nil {
		return v.Name
	}
	name, _ := o.ParameterName()
	if schema := c.Registry.Lookup(o.Name); schema != nil && schema.Traits.Has(op.Feed) {
		feed, _ := o.Attrs["name"].(ir.String)
		name = string(feed)
	}
	return cmp.Or(name, v.Name)
}

// outputName returns the name that a fetch or a shadow_output gives its operand. PIR has no other variables.
func (c *Context) outputName(o *ir.Op) string {
	name, _ := o.Attrs["output_name"].(ir.String)
	if schema := c.Registry.Lookup(o.Name); schema != nil && schema.Traits.Has(op.Fetch) {
		name, _ = o.Attrs["name"].(ir.String)
	}
	return string(name)
}

// ReadByName returns the values that an op with the trait [op.ReadsByName] reads, by name, without the names that
// nothing defines. It is for use in a pass that has not yet put another op in front of that one.
func (c *Context) ReadByName(o *ir.Op) map[string]*ir.Value {
	values := map[string]*ir.Value{}
	for hold := o.Prev(); hold != nil && hold.Name == holdOp; hold = hold.Prev() {
		name, _ := hold.Attrs["name"].(ir.String)
		values[string(name)] = hold.Operand(0)
	}
	return values
}

// releaseNamed removes the holds. Where a pass has left a value under another name, a copy takes the old one.
func (c *Context) releaseNamed() error {
	b := ir.NewBuilder(c.Registry, c.Program.Body)
	for _, hold := range slices.Collect(c.Program.Body.Walk()) {
		if hold.Name != holdOp {
			continue
		}
		name, _ := hold.Attrs["name"].(ir.String)
		v := hold.Operand(0)
		if now := c.nameOf(v); now != "" && now != string(name) {
			v = b.Before(hold).Value("assign", v)
		}
		v.Name = string(name)
		b.Fail(hold.Erase())
	}
	return b.Err()
}
