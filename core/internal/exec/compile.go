// Package exec runs programs. A block runs as a chain of plans: each is made for the real shapes of what flows
// into it, and holds ready tasks over one arena. A plan ends before an op whose shapes depend on data, or that
// has regions; that op is evaluated alone, and the shapes that it gives choose the next plan.
package exec

import (
	"slices"
	"sync"

	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// Config is what an Executable runs with.
type Config struct {
	Registry *op.Registry
	Backend  driver.Backend
	// Device, unless it is nil, takes the steps that it supports from the Backend.
	Device driver.DeviceSession
	// Threads is how many host kernels may use.
	Threads int
	// CheckNumerics makes the first result that holds a NaN or an infinity an error.
	CheckNumerics bool
	// MemoryBudget, unless it is 0, bounds the bytes that the plans of all runs work in together.
	MemoryBudget int64
}

// Executable is a compiled program. It is safe for concurrent use.
type Executable struct {
	Config
	body    *block
	kinds   []ir.Kind // by register
	feeds   []*ir.Op
	fetches []register
	// constants holds the type of each register whose contents are the same in every run.
	constants map[register]ir.Type
	weights   map[*tensor.Tensor]bool

	plans *planCache
	runs  sync.Pool
	// arenas serves runs. evalArenas serves single ops and has no budget, since their caller may hold an arena.
	arenas, evalArenas *arenaPool
}

// Compile prepares a program whose ops are all declared, and none in place. Runs take a tensor for each of feeds,
// and return one for each of the fetch ops. The program must not change afterwards.
func Compile(program *ir.Program, feeds []*ir.Value, fetches []*ir.Op, config Config) *Executable {
	c := compiler{Executable: New(config), numbers: map[*ir.Value]register{nil: 0}}
	c.body, c.feeds = c.compileBlock(program.Body, feeds), mapped(feeds, (*ir.Value).Op)
	for _, fetch := range fetches {
		result := c.numbers[fetch.Result(0)]
		c.fetches = append(c.fetches, result)
		c.body.lastUse[result] = forever
	}
	c.plans = newPlanCache(c.nodes)
	return c.Executable
}

// New returns an Executable without a program, for [Executable.Fold].
func New(config Config) *Executable {
	return &Executable{
		Config: config, kinds: []ir.Kind{ir.Absent}, constants: map[register]ir.Type{0: {}}, weights: map[*tensor.Tensor]bool{},
		arenas: newArenaPool(config.MemoryBudget), evalArenas: newArenaPool(0),
	}
}

// Close lets go of the idle arenas, which a timer would otherwise keep for a while.
func (e *Executable) Close() {
	e.arenas.close()
	e.evalArenas.close()
}

type compiler struct {
	*Executable
	numbers map[*ir.Value]register
	nodes   int
}

func (c *compiler) compileBlock(source *ir.Block, args []*ir.Value) *block {
	b := &block{args: c.number(args), yielded: c.number(source.Yielded()), lastUse: map[register]int{}, definedBy: map[register]int{}}
	mark(b.definedBy, b.args, entry)
	for o := range source.Ops() {
		schema := c.Registry.Lookup(o.Name)
		if o.Name == ir.YieldOp || schema.Traits.Has(op.Feed) || c.takeConstant(o) {
			continue
		}
		n := &node{op: o, schema: schema, operands: c.number(o.Operands()), results: c.number(o.Results())}
		n.reads = slices.Clip(n.operands)
		for _, region := range o.Regions() {
			inner := c.compileBlock(region.Block(), region.Block().Args())
			n.regions = append(n.regions, inner)
			n.reads = append(n.reads, inner.captured()...)
		}
		mark(b.lastUse, n.reads, len(b.nodes))
		mark(b.definedBy, n.results, len(b.nodes))
		b.nodes = append(b.nodes, n)
	}
	mark(b.lastUse, b.yielded, forever)
	c.nodes += len(b.nodes)
	return b
}

// takeConstant records a weight or a literal, which needs no node.
func (c *compiler) takeConstant(o *ir.Op) bool {
	if len(o.Operands()) > 0 || len(o.Results()) != 1 || o.Result(0).Type.Const == nil {
		return false
	}
	t := o.Result(0).Type
	c.constants[c.number(o.Results())[0]] = t
	c.weights[t.Const] = true
	return true
}

func (c *compiler) number(values []*ir.Value) []register {
	registers := make([]register, len(values))
	for i, v := range values {
		if _, numbered := c.numbers[v]; !numbered {
			c.numbers[v] = register(len(c.kinds))
			c.kinds = append(c.kinds, v.Type.Kind)
		}
		registers[i] = c.numbers[v]
	}
	return registers
}

func mark(positions map[register]int, registers []register, position int) {
	for _, r := range registers {
		positions[r] = position
	}
}
